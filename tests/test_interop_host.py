"""Host data that is not a NumPy array."""

import array
import ctypes
import mmap

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import clwrap as cl


class HasArray:
    def __init__(self, data):
        self.data = data

    def __array__(self, dtype=None, copy=None):
        return self.data


class HasDLPack:
    def __init__(self, data, device_type=1):
        self.data, self.device_type = data, device_type

    def __dlpack__(self, **options):
        return self.data.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.device_type, 0


def as_mmap(data):
    memory = mmap.mmap(-1, data.nbytes)
    memory.write(data.tobytes())
    return memory


HOST_KINDS = {
    "memoryview": memoryview,
    "bytearray": bytearray,
    "array": lambda data: array.array("B", data),
    "ctypes": lambda data: (ctypes.c_uint8 * len(data))(*data),
    "mmap": as_mmap,
    "__array__": HasArray,
    "__dlpack__": HasDLPack,
}


@pytest.mark.parametrize("kind", HOST_KINDS)
def test_host_data_of_any_kind_goes_in_and_comes_out(context, queue, kind):
    def host(*values):
        return HOST_KINDS[kind](np.array(values, np.uint8))

    buffer = cl.Buffer.from_array(context, host(1, 2, 3, 4))
    assert (buffer.dtype, buffer.read(queue).tolist()) == (np.uint8, [1, 2, 3, 4])
    buffer[2:].write(queue, host(8, 9))
    assert buffer.read(queue).tolist() == [1, 2, 8, 9]
    if kind == "__dlpack__" and not np.from_dlpack(np.zeros(1)).flags.writeable:
        with pytest.raises(ValueError, match="read-only"):  # as older NumPy makes them all
            buffer.read(queue, host(0, 0, 0, 0))
        return
    out = host(0, 0, 0, 0)
    assert buffer.read(queue, out) is out
    assert list(bytes(getattr(out, "data", out))) == [1, 2, 8, 9]


def test_host_data_keeps_its_own_dtype(context, queue):
    data = np.arange(6, dtype=np.float32).reshape(2, 3)
    for host in (memoryview(data), HasArray(data), HasDLPack(data)):
        assert_array_equal(cl.Buffer.from_array(context, host).read(queue), data, strict=True)
    assert cl.Buffer.from_array(context, b"ab").read(queue).tolist() == [97, 98]
    with pytest.raises(TypeError, match="holds float32"):
        cl.Buffer(context, 2, np.float32).write(queue, array.array("i", [1, 2]))


def test_host_data_that_cannot_serve_is_refused(context, queue):
    buffer = cl.Buffer(context, 2, np.uint8)
    with pytest.raises(TypeError, match="not in host memory"):
        buffer.write(queue, HasDLPack(np.zeros(2, np.uint8), device_type=2))
    with pytest.raises(ValueError, match="read-only"):
        buffer.read(queue, b"ab")

    class Copying:
        def __array__(self, dtype=None, copy=None):
            return np.zeros(2, np.uint8)

    with pytest.raises(TypeError, match="memory of its own"):
        buffer.read(queue, Copying())


def test_numpy_does_not_take_a_buffer_for_host_data(context):
    buffer = cl.Buffer(context, 4, np.float32)
    for use in (np.asarray, np.array, np.sum, lambda buffer: np.ones(4) + buffer):
        with pytest.raises(TypeError, match=r"read\(queue\)"):
            use(buffer)
