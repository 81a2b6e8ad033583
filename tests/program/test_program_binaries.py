"""Binaries, SPIR-V, and separate compiling and linking."""

from pathlib import Path

import numpy as np
import pytest
from helpers import skip_on_rusticl

import clwrap as cl
from clwrap._program import container
from clwrap._program.layout import layouts

DATA = Path(__file__).parents[1] / "data"
CL_KERNEL_ARG_ACCESS_READ_WRITE = 0x11A2

SOURCE = """
typedef float real;
typedef struct { char tag; float3 at; } Point;
kernel void shift(global Point *points, real by) { points[get_global_id(0)].at.y += by; }
"""


@pytest.fixture(scope="module")
def program(context):
    return cl.Program(context, SOURCE)


def result_of(kernel, queue):
    out = cl.Buffer(queue.context, 1, np.int32)
    kernel(queue, 1, out)
    return out.read(queue)[0]


def test_signatures_survive_a_binary(program, context, queue):
    loaded = cl.Program.from_binary(context, program.binaries)
    assert loaded.kernels["shift"].parameters == program.kernels["shift"].parameters
    points = np.zeros(2, loaded.dtype("Point"))
    loaded.kernels["shift"].run(queue, 2, points, 1.5)
    assert points["at"].tolist() == [[0, 1.5, 0]] * 2

    again = cl.Program.from_binary(context, loaded.binaries[0])
    assert again.kernels["shift"].parameters == program.kernels["shift"].parameters
    with pytest.raises(ValueError, match="no source to find 'Other' in"):
        again.dtype("Other")


def test_type_names_that_a_driver_made_up_mean_unknown(program, context, queue):
    # Intel's GPU driver says this of a binary without argument info.
    header, binaries = container.unpack(program.binaries[0])
    for row in header["kernels"]["shift"]:
        row[1], row[3] = "__opaque", CL_KERNEL_ARG_ACCESS_READ_WRITE
    kernel = cl.Program.from_binary(context, container.pack(header, binaries)).kernels["shift"]
    assert [each.dtype for each in kernel.parameters] == [None, None]
    points = cl.Buffer.from_array(context, np.zeros(1, program.dtype("Point")))
    kernel(queue, 1, points, np.float32(2))
    assert points.read(queue)["at"].tolist() == [[0, 2, 0]]


def test_a_program_for_two_devices(device):
    if (
        cl.PartitionType.BY_COUNTS not in device.partition_properties
        or device.max_compute_units < 2
    ):
        pytest.skip("the device cannot be split in two")
    with cl.Context(device.partition(counts=[1, 1])) as context:
        built = cl.Program(context, "kernel void seven(global int *out) { *out = 7; }")
        assert len(built.binaries) == 2
        for program in (built, cl.Program.from_binary(context, built.binaries)):
            for each in context.devices:
                assert result_of(program.kernels["seven"], cl.CommandQueue(context, each)) == 7


def test_a_raw_binary_loads(program, context, queue):
    loaded = cl.Program.from_binary(context, program.raw_binaries)
    points = cl.Buffer.from_array(context, np.zeros(1, program.dtype("Point")))
    loaded.kernels["shift"](queue, 1, points, np.float32(2))
    assert points.read(queue)["at"].tolist() == [[0, 2, 0]]


def test_damage_is_noticed_before_the_driver_sees_it(program, context):
    (binary,) = program.binaries
    flipped = binary[:-9] + bytes([binary[-9] ^ 1]) + binary[-8:]
    for damaged in (binary[:10], binary[:-1], flipped):
        with pytest.raises(ValueError, match="damaged"):
            cl.Program.from_binary(context, damaged)
    with pytest.raises(ValueError, match="upgrade clwrap"):
        cl.Program.from_binary(context, binary[:8] + b"\2" + binary[9:])
    with pytest.raises(ValueError, match="2 binaries for a context of 1"):
        cl.Program.from_binary(context, [binary, binary])
    with pytest.raises(ValueError, match="empty"):
        cl.Program.from_binary(context, b"")
    with pytest.raises(TypeError, match="must be bytes, got str"):
        cl.Program.from_binary(context, "program.bin")


def test_garbage_raises(run_python):
    run_python("""
        import random
        import clwrap as cl

        context = cl.Context()
        noise = random.Random(1).randbytes(999)
        for garbage in (b"x", b"kernel void k(void) {}", bytes(64), noise):
            for load in (cl.Program.from_binary, cl.Program.from_il):
                try:
                    load(context, garbage)
                except (cl.Error, ValueError):
                    continue
                raise AssertionError((load, garbage))
    """)


def test_format_1_stays_readable(context):
    stored = (DATA / "format1.bin").read_bytes()
    header, binaries = container.unpack(stored)
    assert binaries == [b"the driver's bytes"]
    assert container.pack(header, binaries) == stored
    assert header["kernels"]["shift"][0] == ["points", "Point*", 0x119B, 0x11A3, 0]
    resolved = layouts.decode_types(header["types"])
    assert resolved["Point"].dtype == cl.struct("Point", tag="char", at="float3")
    assert resolved["real"].dtype == np.float32
    with pytest.raises(ValueError, match="built on platform 'Another'"):
        cl.Program.from_binary(context, stored)


def test_a_binary_has_the_fields_of_format_1(program):
    frozen, _ = container.unpack((DATA / "format1.bin").read_bytes())
    header, _ = container.unpack(program.binaries[0])
    # The one addition since then, which a reader can do without.
    assert header["types"]["Point"][1].pop("alignment") == 16
    assert header | {"platform": "Another"} == frozen


@pytest.fixture(scope="module")
def spirv(context, device):
    module = (DATA / "scale.spv").read_bytes()
    if device.numeric_version < (2, 1) or not device.il_version:
        with pytest.raises(cl.UnsupportedError, match="SPIR-V"):
            cl.Program.from_il(context, module)
        pytest.skip("the device does not take SPIR-V")
    return module


def test_spirv_with_specialization_constants(spirv, context, queue):
    plain = cl.Program.from_il(context, spirv)
    assert plain.il == spirv
    assert result_of(plain.kernels["scale"], queue) == 3
    special = cl.Program.from_il(context, spirv, constants={7: np.int32(11), 8: True})
    assert result_of(special.kernels["scale"], queue) == -11


def test_spirv_mistakes(spirv, context):
    with pytest.raises(TypeError, match="NumPy scalar"):
        cl.Program.from_il(context, spirv, constants={7: 11})
    with pytest.raises(TypeError, match="not 8 bytes wide"):
        cl.Program.from_il(context, spirv, constants={7: np.int64(11)})
    for length in (20, len(spirv) - 4, len(spirv) - 1):
        with pytest.raises(ValueError, match="cut short"):
            cl.Program.from_il(context, spirv[:length])
    skip_on_rusticl(context, "reports a missing constant as one of the wrong size", major=25)
    with pytest.raises(ValueError, match="no specialization constant 9"):
        cl.Program.from_il(context, spirv, constants={9: True})


HEADERS = {
    "lib/pair.h": '#include "number.h"\ntypedef struct { number a, b; } Pair;\nint total(Pair p);',
    "lib/number.h": "typedef short number;",
}


@pytest.fixture(scope="module")
def objects(context):
    sources = [
        "kernel void add(global int *out, Pair pair) { *out = total(pair); }",
        "int total(Pair p) { return p.a + p.b; }",
    ]
    return [
        cl.Program.compile(context, ['#include "lib/pair.h"', source], headers=HEADERS)
        for source in sources
    ]


def test_compile_and_link(objects, context, queue):
    skip_on_rusticl(context, "cannot link objects that it gave different SPIR-V versions")
    main, helper = objects
    assert helper.binary_type is cl.BinaryType.COMPILED_OBJECT
    library = cl.Program.link(context, [helper], library=True)
    assert library.binary_type is cl.BinaryType.LIBRARY
    add = cl.Program.link(context, [main, library]).kernels["add"]
    assert add.parameters[1].dtype == cl.struct("Pair", a="short", b="short")
    out = np.zeros(1, np.int32)
    add.run(queue, 1, out, {"a": 40, "b": 2})
    assert out[0] == 42


def test_a_compiled_object_survives_a_binary(objects, context):
    skip_on_rusticl(context, "cannot link objects that it gave different SPIR-V versions")
    main, helper = objects
    loaded = cl.Program.from_binary(context, helper.binaries)
    assert list(cl.Program.link(context, [main, loaded]).kernels) == ["add"]


def test_link_mistakes(objects, program, context):
    main, helper = objects
    with pytest.raises(KeyError, match=r"Program\.link"):
        main.kernels["add"]
    with pytest.raises(ValueError, match="already an executable"):
        cl.Program.link(context, [main, program])
    with pytest.raises(ValueError, match="at least one"):
        cl.Program.link(context, [])
    if context.devices[0].platform.name == "Oclgrind":
        pytest.skip("Oclgrind ends the process when a function is defined twice")
    skip_on_rusticl(context, "hangs when an object is given twice")
    with pytest.raises(cl.BuildError, match="do not link"):
        cl.Program.link(context, [main, helper, helper])


def test_an_error_in_a_header_names_it(context):
    with pytest.raises(cl.BuildError, match=r"bad\.h:2:1: error: .*\n +2 \| oops x;"):
        cl.Program.compile(context, "#include <bad.h>", headers={"bad.h": "\noops x;"})
