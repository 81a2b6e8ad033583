"""Host data whose bytes are not what a device expects."""

import numpy as np
import pytest
from helpers import FEATURE_OF_CLASS, require

import clwrap as cl

KINDS = [cl.Buffer, cl.SVM]


def stored(memory, queue):
    return memory.view(np.uint8).read(queue).ravel().tolist()


@pytest.mark.parametrize("kind", KINDS)
def test_true_arrives_as_1(context, queue, kind, asynchronous):
    require(context, FEATURE_OF_CLASS.get(kind))
    raw = np.array([0, 255, 2, 1], np.uint8)
    mask = raw.view(bool)
    for dtype in (None, bool, np.uint8, np.int8):
        assert stored(kind.from_array(context, mask, dtype), queue) == [0, 1, 1, 1]
    memory = kind(context, 4, bool)

    def write_behind_an_event(queue, array):
        gate = cl.UserEvent(context)
        memory.write_async(queue, array, wait_for=gate)
        gate.complete()

    for write in (memory.write, memory.write_async, write_behind_an_event, memory.fill):
        memory.fill(queue, False)
        queue.finish()
        write(queue, mask)
        assert stored(memory, queue) == [0, 1, 1, 1]
    assert raw.tolist() == [0, 255, 2, 1]


def test_true_in_wrapped_memory_and_in_fields(context, queue):
    assert stored(cl.Buffer.wrap(context, np.full(2, 255, np.uint8).view(bool)), queue) == [1, 1]
    dtype = np.dtype([("level", "u1"), ("inner", [("flags", "?", 2)])])
    records = np.full(6, 255, np.uint8).view(dtype)
    buffer = cl.Buffer.from_array(context, records)
    assert stored(buffer, queue) == [255, 1, 1] * 2
    as_bytes = buffer.view([("level", "u1"), ("inner", [("flags", "u1", 2)])])
    for memory in (buffer, as_bytes):
        memory.write(queue, records)
        assert stored(buffer, queue) == [255, 1, 1] * 2
    union = np.dtype({"names": ["flag", "level"], "formats": ["?", "u1"], "offsets": [0, 0]})
    assert stored(cl.Buffer.from_array(context, np.full(1, 9, "u1").view(union)), queue) == [9]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("source", ["f2", "f4", ">f8"])
def test_a_float_must_fit_its_integer(context, queue, kind, source):
    require(context, FEATURE_OF_CLASS.get(kind))

    def cast(values, dtype):
        return kind.from_array(context, np.array(values, source), dtype).read(queue).tolist()

    assert cast([-0.5, 255.5], "u1") == [0, 255]
    assert cast([], "i4") == []
    with pytest.raises(ValueError, match="int32 cannot hold NaN"):
        cast([1, np.nan, np.inf], "i4")
    for value, dtype in [(np.inf, "i8"), (-np.inf, "i4"), (256, "u1"), (-1, "u8")]:
        with pytest.raises(OverflowError, match="outside"):
            cast([1, value], dtype)


def test_floats_at_the_edge_and_in_fields(context):
    with pytest.raises(OverflowError):
        cl.Buffer.from_array(context, np.array([2.0**63]), np.int64)
    with pytest.raises(ValueError, match="NaN"):
        cl.Buffer.from_array(context, np.array([(np.nan,)], [("n", "f4")]), [("n", "i4")])


def test_misaligned_memory_goes_through_a_copy(run_python, context):
    require(context, "images")
    run_python("""
        import numpy as np
        import clwrap as cl
        from clwrap._cdef.binding import ffi

        context = cl.Context()
        queue, api = cl.CommandQueue(context), context._api

        def watch(name, position, alignment):
            def checked(*arguments, call=getattr(api, name)):
                assert int(ffi.cast("uintptr_t", arguments[position])) % alignment == 0, name
                return call(*arguments)

            setattr(api, name, checked)

        watch("clCreateImage", 4, 16), watch("clCreateBuffer", 3, 4)
        watch("clEnqueueWriteImage", 7, 16), watch("clEnqueueReadImage", 7, 16)
        watch("clEnqueueWriteBuffer", 5, 4), watch("clEnqueueReadBuffer", 5, 4)

        values = np.arange(256, dtype="f4").reshape(8, 8, 4)
        for kind, shift in [(cl.Image, 1), (cl.Image, 4), (cl.Image, 8), (cl.Buffer, 1)]:
            host = np.ndarray(values.shape, "f4", np.zeros(2000, "u1"), shift)
            host[...] = values
            memory = kind.from_array(context, host)
            for suffix in ("", "_async"):
                read, write = (getattr(memory, name + suffix) for name in ("read", "write"))
                host[...] = 0
                read(queue, host), queue.finish()
                assert (host == values).all()
                memory.fill(queue, 0), write(queue, host), queue.finish()
                assert (memory.read(queue) == values).all()
    """)
