"""Building programs, their kernels and signatures, and what the compiler says."""

import gc
import sys
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import is_simulator, posix_only, skip_on_rusticl

import clwrap as cl

SOURCE = """
kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }
kernel void mixed(global const float *x, constant uchar *table, local float3 *scratch,
                  unsigned long count, global void *anything) {}
"""

CL_PROGRAM_NUM_KERNELS = 0x1167
CL_PROGRAM_KERNEL_NAMES = 0x1168
CL_PROGRAM_BINARIES = 0x1166
CL_PROGRAM_BUILD_STATUS = 0x1181


@pytest.fixture(scope="module")
def program(context):
    return cl.Program(context, SOURCE)


def test_a_kernel_runs(program, queue):
    values = np.arange(8, dtype=np.int32)
    program.kernels["twice"].run(queue, 8, values)
    assert values.tolist() == list(range(0, 16, 2))


def test_kernels_is_a_read_only_mapping(program):
    kernels = program.kernels
    assert list(kernels) == ["mixed", "twice"]
    assert len(kernels) == 2
    assert "twice" in kernels
    assert kernels.get("thrice") is None
    assert [kernel.name for kernel in kernels.values()] == ["mixed", "twice"]
    assert dict(kernels.items())["twice"] is program.kernels["twice"]
    with pytest.raises(TypeError):
        kernels["twice"] = None


def test_names_of_built_in_functions_are_kept(context, queue):
    program = cl.Program(context, "kernel void step(global int *out, int min) { *out = min; }")
    loaded, out = cl.Program.from_binary(context, program.binaries), np.zeros(1, np.int32)
    for value, each in enumerate([program, loaded], 1):
        assert list(each.kernels) == ["step"]
        kernel = each.kernels["step"]
        assert (kernel.name, kernel.parameters[1].name) == ("step", "min")
        kernel.clone().run(queue, 1, out, value)
        assert out[0] == value
    drivers_name = program.info(CL_PROGRAM_KERNEL_NAMES).rstrip(b"\0").decode()  # PoCL's differs
    assert (drivers_name in program.kernels) == (drivers_name == "step")
    with pytest.raises(TypeError, match="has no parameter '_cl_min'"):
        kernel.run(queue, 1, out, _cl_min=1)


def test_a_missing_kernel_lists_the_others(program):
    with pytest.raises(KeyError, match="no kernel named 'thrice'; it has mixed, twice"):
        program.kernels["thrice"]


def test_a_closed_kernel_is_made_again_once_for_all_threads(program):
    closed = program.kernels["twice"]
    closed.close()
    start = threading.Barrier(8)

    def fetch(_):
        start.wait()
        return program.kernels["twice"]

    with ThreadPoolExecutor(8) as pool:
        kernels = list(pool.map(fetch, range(8)))
    assert not kernels[0].closed
    assert all(kernel is kernels[0] for kernel in kernels)


def test_parameters(program):
    x, table, scratch, count, anything = parameters = program.kernels["mixed"].parameters
    assert [str(each) for each in parameters] == [
        "global const float *x",
        "constant uchar *table",
        "local float3 *scratch",
        "ulong count",
        "global void *anything",
    ]
    assert (x.name, x.type_name, x.dtype) == ("x", "float*", np.float32)
    assert [each.const for each in parameters] == [True, True, False, False, False]
    assert table.address_space is cl.AddressSpace.CONSTANT
    assert count.address_space is cl.AddressSpace.PRIVATE
    assert scratch.dtype is cl.types.float3
    assert anything.dtype is None
    assert x != table
    assert len({*parameters, x}) == 5
    with pytest.raises(AttributeError, match="cannot assign to field"):
        x.name = "y"


def test_properties(program, context):
    assert program.context is context
    assert program.devices == context.devices
    assert program.source == SOURCE
    assert program.binary_type is cl.BinaryType.EXECUTABLE
    assert "-cl-kernel-arg-info" in program.build_options
    assert repr(program) == "<Program with kernels: mixed, twice>"
    assert int.from_bytes(program.info(CL_PROGRAM_NUM_KERNELS), sys.byteorder) == 2
    assert not any(program.info(CL_PROGRAM_BUILD_STATUS, device=context.devices[0]))
    with pytest.raises(ValueError, match="raw_binaries"):
        program.info(CL_PROGRAM_BINARIES)


def test_from_int_ptr(program, context, queue):
    with cl.Program.from_int_ptr(program.int_ptr, context) as same:
        assert same == program
        values = np.array([21], np.int32)
        same.kernels["twice"].run(queue, 1, values)
    assert values[0] == 42
    assert not program.closed
    with cl.Program.from_int_ptr(program.int_ptr) as same:
        assert same.context == context
    with cl.Context(context.devices) as other, pytest.raises(ValueError, match="another context"):
        cl.Program.from_int_ptr(program.int_ptr, other)


def test_a_kernel_outlives_its_program_but_not_its_closing(context, queue):
    kernel = cl.Program(context, SOURCE).kernels["twice"]
    gc.collect()
    values = np.array([4], np.int32)
    kernel.run(queue, 1, values)
    assert values[0] == 8

    with cl.Program(context, SOURCE) as program:
        kernel = program.kernels["twice"]
    assert kernel.closed
    assert repr(program).endswith("(closed)>")
    with pytest.raises(cl.ClosedError):
        program.kernels["twice"]


def test_a_program_may_have_no_kernels(context):
    program = cl.Program(context, "")
    assert list(program.kernels.values()) == []


@pytest.mark.parametrize(
    ("source", "keywords", "error", "message"),
    [
        (b"kernel", {}, TypeError, "from_binary"),
        ([], {}, ValueError, "at least one"),
        ("a\0b", {}, ValueError, "NUL"),
        ("", {"options": 3}, TypeError, "options must be"),
        ("", {"options": "-I"}, ValueError, "needs a value"),
        ("", {"options": '-I "a'}, ValueError, "unclosed quote"),
        ("", {"defines": ["N"]}, TypeError, "defines must map"),
        ("", {"types": [np.float32]}, TypeError, "cl.struct"),
    ],
)
def test_wrong_arguments(context, source, keywords, error, message):
    with pytest.raises(error, match=message):
        cl.Program(context, source, **keywords)


def test_an_error_shows_the_users_line(context):
    sources = [
        "// a helper\nint one(void) { return 1; }",
        "\nkernel void k(void) {\n\tN + nowhere_defined;\n}",
    ]
    structs = [cl.struct("Unused", a="int")]
    with pytest.raises(cl.BuildError) as raised:
        cl.Program(context, sources, defines={"N": 1, "M": 2}, types=structs)
    assert str(raised.value).splitlines()[1:] == [
        "<source 2>:3:6: error: use of undeclared identifier 'nowhere_defined'",
        "    3 |     N + nowhere_defined;",
        "      |         ^",
    ]
    assert "<source 2>:3:6: error" in raised.value.log
    assert raised.value.function == "clBuildProgram"


def test_an_unknown_option_is_named(context):
    skip_on_rusticl(context, "does not say what is wrong with an option")
    with pytest.raises(cl.BuildError, match="-no-such-option"):
        cl.Program(context, SOURCE, options="-no-such-option")


def test_a_warning_points_at_the_caller(context):
    skip_on_rusticl(context, "keeps no log of a build that succeeds")
    with pytest.warns(cl.BuildWarning) as caught:
        # A new kernel, since NVIDIA's own cache forgets warnings.
        source = f"\n#warning mind the gap\nkernel void k{uuid.uuid4().hex}(int x) {{}}"
        program = cl.Program(context, source, defines={"N": 1})
    (warning,) = caught
    assert warning.filename == __file__
    assert str(warning.message).splitlines()[1:3] == [
        "<source>:2:2: warning: mind the gap",
        "    2 | #warning mind the gap",
    ]
    assert "<source>:2:2: warning: mind the gap" in program.log


def test_werror_fails_its_own_build_and_no_other(context):
    skip_on_rusticl(context, "keeps no log of a build that succeeds")
    if is_simulator(context.devices[0]):
        pytest.skip("Oclgrind ignores -Werror")
    assert cl.Program(context, "kernel void k(int x) {}", options="-Werror").kernels["k"]
    source = f"#warning mind the gap\nkernel void k{uuid.uuid4().hex}(int x) {{}}"
    with pytest.warns(cl.BuildWarning, match="mind the gap"):
        cl.Program(context, source)
    for build in (cl.Program, cl.Program, cl.Program.compile):  # twice, for the driver's cache
        with pytest.raises(cl.BuildError, match="<source>:1:2: error: mind the gap"):
            build(context, source, options="-Werror")


def test_built_in_kernels(context, device):
    with pytest.raises(cl.UnsupportedError, match="built-in kernel 'no_such_kernel'"):
        cl.Program.from_built_ins(context, "no_such_kernel")
    if "pocl.add.i8" not in device.built_in_kernels:
        pytest.skip("the device lacks the built-in kernel that this test knows")
    try:
        program = cl.Program.from_built_ins(context, ["pocl.add.i8"])
    except cl.BuildError:
        pytest.skip("PoCL was packaged without the sources of its built-in kernels")
    assert program.kernels["pocl.add.i8"].name == "pocl.add.i8"


def test_destructor_callback_is_called_or_unsupported(run_python):
    run_python("""
        import threading
        import clwrap as cl

        program, called = cl.Program(cl.Context(), ""), threading.Event()
        try:
            program.add_destructor_callback(called.set)
        except cl.UnsupportedError as error:
            assert program.devices[0].name in str(error)
        else:
            program.close()
            assert called.wait(10)
    """)


@posix_only
def test_a_build_can_be_interrupted_and_leaves_signal_handlers_alone(run_python):
    run_python("""
        import os, signal, threading, uuid
        import clwrap as cl

        received = []
        signal.signal(signal.SIGUSR1, lambda *_: received.append(1))
        context = cl.Context()
        cl.Program(context, f"kernel void k{uuid.uuid4().hex}(void) {{}}")
        os.kill(os.getpid(), signal.SIGUSR1)
        assert received

        body = "(global float *x) { x[0] = sin(x[1]) * pow(x[2], x[3]); }"
        slow = [f"kernel void k{uuid.uuid4().hex}{body}" for _ in range(20000)]
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            cl.Program(context, "".join(slow))
            threading.Event().wait(10)
        except KeyboardInterrupt:
            pass
        else:
            raise AssertionError("not interrupted")
    """)


def test_a_kernel_without_parameters_leaves_the_others_checked(context, queue):
    source = """typedef float real;
        kernel __attribute__((reqd_work_group_size(1, 1, 1))) void nothing(void) {}
        __kernel void empty() {}
        kernel void store(global real *x, real value) { *x = value; }"""
    for _ in range(2):  # the second time, from the cache
        kernels, out = cl.Program(context, source).kernels, np.zeros(1, np.float32)
        assert not kernels["nothing"].parameters and kernels["empty"].num_args == 0
        kernels["empty"](queue, 1).wait()
        kernels["store"].run(queue, 1, out, 3)
        assert out[0] == 3
    linked = cl.Program.link(context, [cl.Program.compile(context, source)])
    linked.kernels["store"].run(queue, 1, out, np.float32(4))
    assert out[0] == 4


def test_a_kernel_is_no_attribute(context):
    program = cl.Program(context, "kernel void saxpy(int x) {}")
    with pytest.raises(AttributeError, match=r"program\.kernels\['saxpy'\]"):
        program.saxpy  # noqa: B018
