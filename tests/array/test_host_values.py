"""Host data reaches buffers and arrays as it is, or not at all."""

import ctypes
from collections import deque
from fractions import Fraction
from uuid import uuid4

import numpy as np
import pytest
from array_helpers import check, pair
from helpers import skip_on_rusticl

import clwrap as cl
import clwrap.array as xp

MASKED = np.ma.masked_equal(np.float32([12, -999]), -999)


class Variable:
    """As a file's variable is, which gives a masked array only when asked."""

    def __array__(self, dtype=None, copy=None):
        return MASKED


@pytest.fixture(params=["array", "assignment", "buffer"])
def store(request, context):
    def assign(data, dtype):
        xp.zeros(np.shape(data), dtype=dtype)[...] = data

    return {
        "array": lambda data, dtype: xp.asarray(data, dtype=dtype),
        "assignment": assign,
        "buffer": lambda data, dtype: cl.Buffer.from_array(context, data, dtype),
    }[request.param]


@pytest.mark.parametrize(
    "data", [MASKED, [MASKED, MASKED], [(MASKED,)], deque([MASKED]), Variable(), [Variable()]]
)
def test_a_mask_is_never_dropped(store, data):
    with pytest.raises(TypeError, match="mask"):
        store(data, "f4")


@pytest.mark.parametrize("dtype", ["i4", "?"])
def test_a_missing_value_never_becomes_a_number(store, dtype):
    pd = pytest.importorskip("pandas")
    columns = [pd.Series([1, None], dtype=kind) for kind in ("Int64", "boolean", "Float32")]
    for data in (*columns, [1, None], np.array(["NaT"], "M8[s]")):
        with pytest.raises((ValueError, TypeError)):
            store(data, dtype)


@pytest.mark.parametrize(
    "data", [[300], [-1], [[1, 2**70]], np.float32([256]), np.float32([np.inf])]
)
def test_a_number_that_does_not_fit_is_refused(store, data):
    with pytest.raises(OverflowError, match="uint8"):
        store(data, "u1")


def test_arrays_cast_host_data_as_numpy_does():
    check(xp.asarray([2.75, 2**62 + 1], dtype=xp.int64), np.int64([2, 2**62 + 1]))
    check(xp.asarray(np.int64([300]), dtype=xp.uint8), np.uint8([44]))


def test_anything_array_like_is_an_index():
    pd = pytest.importorskip("pandas")
    (a, x), labels = pair(3), pd.Series([1, 0, 1])
    for key in (labels == 1, labels, labels.index, deque([2, 0])):
        check(x[key], a[np.asarray(key)])


@pytest.mark.parametrize(
    "other", [np.arange(3), deque([0, 1, 2]), bytearray(3), Fraction(1), MASKED]
)
def test_a_comparison_with_host_data_is_never_a_bare_bool(other):
    x = xp.arange(3)
    for compare in (lambda: x == other, lambda: x != other, lambda: other == x):
        with pytest.raises(TypeError):
            compare()
    check([x == "auto", x != None], [np.zeros(3, bool), np.ones(3, bool)])  # noqa: E711


@pytest.mark.parametrize("function", [np.array_equal, np.array_equiv])
def test_numpy_does_not_turn_a_refusal_into_false(context, function):
    buffer = cl.Buffer.zeros(context, 3, "i4")
    with pytest.raises(TypeError, match="read"):
        function(buffer, buffer)
    x = xp.arange(3)
    with pytest.raises(TypeError, match="read"):
        function(x, np.arange(3))


def test_dlpack_from_pinned_memory():
    class Pinned:
        def __dlpack__(self, stream=None):
            return np.ones(2, "f4").__dlpack__()

        def __dlpack_device__(self):
            return 3, 0

    check([xp.from_dlpack(Pinned()), xp.asarray(Pinned())], [np.ones(2, "f4")] * 2)


@pytest.mark.skipif(np.__version__ < "2.1", reason="needs NumPy's versioned DLPack")
def test_dlpack_marks_its_copy():
    capsule = xp.ones(2).__dlpack__(max_version=(1, 0), dl_device=(1, 0))
    signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    address = signature(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor_versioned")
    flags = ctypes.c_uint64.from_address(address + 8 + 2 * ctypes.sizeof(ctypes.c_void_p))
    assert flags.value & 2


def test_an_array_operation_does_not_silence_later_warnings(context):
    skip_on_rusticl(context, "keeps no log of a build that succeeds")
    # New names, since a driver's own cache has no warnings.
    xp.ElementwiseKernel("int x", "int y", "y = x;", name=f"k{uuid4().hex}")(xp.arange(2)).read()
    source = "#warning careful\nkernel void k{}(int x) {{}}"
    cl.Program(context, source.format(uuid4().hex), options="-w -Werror")
    with pytest.warns(cl.BuildWarning, match="careful"):
        cl.Program(context, source.format(uuid4().hex))


@pytest.mark.slow
def test_another_librarys_werror_fails_no_array_operation(run_python):
    pytest.importorskip("pyopencl")
    script = """
        import pyopencl, clwrap.array as xp
        from clwrap.interop import to_pyopencl
        x = xp.asarray([[1, 2, 4]], dtype=xp.float32)
        pyopencl.Program(to_pyopencl(x.device.context), "kernel void k(int x) {}").build("-Werror")
        print(xp.nanmedian(x, axis=1).tolist())
    """
    uncached = {"CLWRAP_NO_CACHE": "1", "PYOPENCL_NO_CACHE": "1", "CUDA_CACHE_DISABLE": "1"}
    assert run_python(script, env=uncached).stdout == "[2.0]\n"
