"""Numbers, vectors and complex values, in the forms that other libraries give them."""

import numpy as np
import pytest
from helpers import kernel

import clwrap as cl

TYPES = ["int", "ulong", "float", "float2", "float3", "float4", "int8", "Pair", "Both", "Wave"]
SOURCE = """
typedef struct { float re, im; } Pair;
typedef union { struct { float x, y; }; struct { float real, imag; }; } Both;
typedef struct { Pair z; float2 k; } Wave;
typedef struct { float a; int b; } Mixed;
kernel void mixed(global Mixed *out, Mixed value) {}
""" + "".join(f"kernel void put_{x}(global {x} *out, {x} value) {{ *out = value; }}" for x in TYPES)


@pytest.fixture(scope="module")
def program(context):
    return cl.Program(context, SOURCE)


@pytest.fixture
def passed(program, queue):
    def passed(type_name, value):
        out = np.zeros(1, program.dtype(type_name))
        program.kernels[f"put_{type_name}"].run(queue, 1, out, value)
        return (out.view(np.float32) if out.dtype.names else out).ravel().tolist()

    return passed


def lanes(dtype, *values):
    """A vector as PyOpenCL makes it."""
    return np.array(values, [((f"t{i}", f"s{i}"), dtype) for i in range(len(values))])


def test_an_array_of_one_element_is_a_scalar(passed):
    assert passed("int", np.array([-3], ">i8")) == [-3]
    assert passed("int", np.array([[255]], "u1").view(bool)) == [1]
    assert passed("ulong", np.array([2**64 - 1], "u8")) == [2**64 - 1]
    assert passed("float", np.array([2.5])) == [2.5]
    assert passed("float", np.array([[3]])) == [3]
    assert passed("float2", np.ones(1, cl.types.float2)) == [1, 1]
    for type_name, value in [
        ("int", np.array([1.5])),
        ("int", np.array([1, 2])),
        ("float", np.array([1j])),
        ("float", np.array(["1"])),
        ("float", np.zeros(0)),
        ("float", np.ma.array([1.0], mask=True)),
    ]:
        with pytest.raises(TypeError, match="'value'"):
            passed(type_name, value)
    with pytest.raises(OverflowError, match="'value'"):
        passed("int", np.array([2**31]))


def test_a_record_of_lanes_is_a_vector(passed, context, queue):
    record = lanes("f4", 1, 2, 3, 4)
    for value in (record, record[()], record.reshape(1), lanes(">i2", 1, 2, 3, 4)):
        assert passed("float4", value) == [1, 2, 3, 4]
    assert passed("float3", record)[:3] == [1, 2, 3]
    assert passed("int8", lanes("i4", *range(8))) == list(range(8))
    assert passed("Wave", {"z": (1, 2), "k": lanes("f4", 3, 4)}) == [1, 2, 3, 4]
    with pytest.raises(ValueError, match="'value'"):
        passed("float2", record)
    with pytest.raises(TypeError, match="takes integers"):
        passed("int8", lanes("f4", *range(8)))
    buffer = cl.Buffer.from_array(context, np.zeros(5, record.dtype)[::2], cl.types.float4)
    buffer.fill(queue, record)
    assert buffer.read(queue).tolist() == [[1, 2, 3, 4]] * 3


def test_pyopencls_own_vectors(passed):
    cltypes = pytest.importorskip("pyopencl.cltypes")
    assert passed("float3", cltypes.make_float3(1, 2, 3))[:3] == [1, 2, 3]
    assert passed("int8", cltypes.make_int8(*range(8))) == list(range(8))


def test_complex_values(passed, program, queue):
    for type_name in ("Pair", "Both", "float2"):
        for value in (1 + 2j, np.complex64(1 + 2j), np.array(1 + 2j), np.array([1 + 2j])):
            assert passed(type_name, value) == [1, 2]
        with pytest.raises(OverflowError, match="'value'"):
            passed(type_name, 1e300j)
    assert passed("float4", (1 + 2j, 3 + 4j)) == [1, 2, 3, 4]
    assert passed("Wave", {"z": 1 + 2j, "k": (3, 4)}) == [1, 2, 3, 4]
    for type_name in ("float3", "float4", "Wave"):
        with pytest.raises(TypeError, match="'value'"):
            passed(type_name, 1j)
    with pytest.raises(ValueError, match="'value'"):
        passed("float4", (1j, 2j, 3j, 4j))
    with pytest.raises(TypeError, match="'value'"):
        program.kernels["mixed"](queue, 1, None, 1j)


def test_complex_buffers(program, context, queue):
    out = cl.Buffer.zeros(context, 2, np.complex64)
    for name, value in [("Pair", 5j), ("Both", 6j), ("float2", 7j), ("float4", (8j, 9j))]:
        program.kernels[f"put_{name}"](queue, 1, out, value)
        assert (out.read(queue)[: np.size(value)] == value).all()
        with pytest.raises(TypeError, match=r"'out'.*complex128"):
            program.kernels[f"put_{name}"](queue, 1, out.view(np.complex128), value)
    for name in ("put_float", "put_float3", "put_int8", "mixed"):
        with pytest.raises(TypeError, match=r"'out'.*complex64"):
            program.kernels[name](queue, 1, out, 0)


def test_pyopencls_complex_header(context, queue):
    pyopencl = pytest.importorskip("pyopencl")
    source = """#include <pyopencl-complex.h>
    kernel void scale(global cfloat_t *x, cfloat_t a) { *x = cfloat_mul(a, *x); }"""
    scale = kernel(context, source, include_dirs=f"{pyopencl.__path__[0]}/cl")
    values = np.array([1 + 2j], np.complex64)
    scale.run(queue, 1, values, 2j)
    assert values == -4 + 2j
