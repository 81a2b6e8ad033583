"""Buffers: creation, transfers, views, copies and fills."""

import array
import threading

import numpy as np
import pytest
from helpers import FEATURE_OF_CLASS, ints, is_simulator, require
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import clwrap as cl

GRID = np.arange(24, dtype=np.int32).reshape(4, 6)
HOST_LAYOUTS = {
    "fortran": np.asfortranarray,
    "transposed": lambda a: a.T.copy().T,
    "big-endian": lambda a: a.astype(">i4"),
    "strided": lambda a: np.repeat(a, 2, axis=1)[:, ::2],
    "reversed": lambda a: a[::-1].copy()[::-1],
    "unaligned": lambda a: np.frombuffer(bytearray(b"x" + a.tobytes()), a.dtype, offset=1),
}


@st.composite
def boxes(draw, shape):
    """An index of slices and integers."""
    index = []
    for length in shape:
        start = draw(st.integers(0, length - 1))
        stop = draw(st.integers(start, length))
        index.append(draw(st.sampled_from([slice(start, stop), slice(None), start])))
    return tuple(index)


def test_shape_and_dtype(context):
    buffer = cl.Buffer(context, (3, 5), np.float64)
    assert (buffer.shape, buffer.dtype, buffer.ndim) == ((3, 5), np.float64, 2)
    assert (buffer.size, buffer.nbytes, len(buffer)) == (15, 120, 3)
    assert repr(buffer) == "<Buffer (3, 5) of float64>"
    assert cl.Buffer(context, 7, cl.types.float3).shape == (7, 4)


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i4", "u8", "f2", "f4", "f8", "c8", "M8[s]"])
def test_round_trip(context, queue, dtype):
    data = np.arange(10).astype(dtype)
    result = cl.Buffer.from_array(context, data).read(queue)
    assert_array_equal(result, data, strict=True)


@pytest.mark.parametrize("layout", HOST_LAYOUTS)
def test_logical_values_are_transferred(context, queue, layout):
    host = HOST_LAYOUTS[layout](GRID)
    assert_array_equal(cl.Buffer.from_array(context, host).read(queue).ravel(), GRID.ravel())
    for write in (cl.Buffer.write, cl.Buffer.write_async):
        buffer = cl.Buffer(context, GRID.shape, np.int32)
        write(buffer, queue, host)
        assert_array_equal(buffer.read(queue), GRID)
    for read in (buffer.read, lambda *args: buffer.read_async(*args).wait()):
        out = HOST_LAYOUTS[layout](np.zeros_like(GRID))
        read(queue, out)
        assert_array_equal(out.ravel(), GRID.ravel())


def test_array_likes(context, queue):
    buffer = cl.Buffer.from_array(context, array.array("i", [1, 2, 3]))
    assert buffer.read(queue).tolist() == [1, 2, 3]
    buffer.write(queue, [4, 5, 6])
    out = array.array("i", [0, 0, 0])
    assert buffer.read(queue, out) is out and list(out) == [4, 5, 6]
    assert cl.Buffer.from_array(context, b"ab").read(queue, bytearray(2)) == b"ab"
    assert cl.Buffer.from_array(context, np.float32(2)).read(queue) == 2
    assert cl.Buffer.from_array(context, [2**63, 1], np.uint64).read(queue).tolist() == [2**63, 1]


def test_three_vectors_are_padded(context, queue):
    points = np.arange(6).reshape(2, 3)
    buffer = cl.Buffer.from_array(context, points, cl.types.float3)
    assert buffer.read(queue).tolist() == [[0, 1, 2, 0], [3, 4, 5, 0]]
    assert_array_equal(buffer[:, :3].read(queue), points)
    for command, value in [(buffer.write, points.tolist()), (buffer.fill, (1, 2, 3))]:
        with pytest.raises(ValueError, match=r"use memory\[..., :3\]"):
            command(queue, value)


def test_a_cast_does_not_wrap_integers_around(context):
    with pytest.raises(OverflowError, match="300"):
        cl.Buffer.from_array(context, np.array([300]), np.uint8)


@pytest.mark.parametrize(
    ("data", "error"),
    [
        (np.zeros((4, 6)), TypeError),
        (GRID.astype(object), TypeError),
        (np.ma.masked_less(GRID, 3), TypeError),
        (GRID[:3], ValueError),
        (GRID.reshape(6, 4), ValueError),
        ([0.5] * 24, TypeError),
        ([2**31] * 24, OverflowError),
        ("text", TypeError),
        (None, TypeError),
        (7, ValueError),
    ],
)
def test_write_refuses(context, queue, data, error):
    buffer = cl.Buffer.from_array(context, GRID)
    for write in (buffer.write, buffer.write_async):
        with pytest.raises(error):
            write(queue, data)
    assert_array_equal(buffer.read(queue), GRID)


@pytest.mark.parametrize(
    ("out", "error"),
    [
        (np.zeros(23, np.int32), ValueError),
        (np.zeros(25, np.int32), ValueError),
        (np.zeros(24, np.float32), TypeError),
        (np.zeros(24, object), TypeError),
        (np.frombuffer(bytes(96), np.int32), ValueError),
        (np.lib.stride_tricks.as_strided(np.zeros(1, np.int32), (24,), (0,)), ValueError),
        ([0] * 24, TypeError),
    ],
)
def test_read_refuses(context, queue, out, error):
    buffer = cl.Buffer.from_array(context, GRID)
    for read in (buffer.read, buffer.read_async):
        with pytest.raises(error):
            read(queue, out)


@pytest.mark.parametrize(
    ("shape", "dtype", "error"),
    [
        (-1, "f4", ValueError),
        (2.0, "f4", TypeError),
        ("4", "f4", TypeError),
        (4, object, TypeError),
        (4, None, TypeError),
    ],
)
def test_creation_refuses(context, shape, dtype, error):
    with pytest.raises(error):
        cl.Buffer(context, shape, dtype)


def test_too_large_an_allocation_states_the_request_and_the_limit(context, device):
    limit = device.max_mem_alloc_size
    for make in (cl.Buffer, cl.pinned_empty):
        with pytest.raises(cl.OutOfMemoryError, match=f"{limit + 1} bytes.*{limit}") as caught:
            make(context, limit + 1, np.uint8)
        assert isinstance(caught.value, MemoryError)


def test_mistaken_objects_are_refused(context, device, queue):
    buffer = ints(context)
    with pytest.raises(TypeError, match="CommandQueue"):
        buffer.read(context)
    with pytest.raises(TypeError, match="Context"):
        cl.Buffer(queue, 4, np.int32)
    with pytest.raises(ValueError, match="another context"):
        buffer.read(cl.CommandQueue(cl.Context(device)))
    with pytest.raises(TypeError, match="use read"):
        buffer.copy_to(queue, np.zeros(8, np.int32))
    with pytest.raises(TypeError, match="read"):
        cl.Buffer.from_array(context, buffer)
    with pytest.raises(TypeError, match="needs a queue"):
        buffer[0] = 1


def test_empty_buffers(context, queue, kernels):
    for empty in (cl.Buffer.from_array(context, np.zeros(0, np.int32)), ints(context)[3:3]):
        empty.write(queue, [])
        empty.fill(queue, 1).wait()
        empty.copy_to(queue, empty).wait()
        kernels["add"](queue, empty.size, empty, 1).wait()
        with empty.map(queue) as mapped:
            assert mapped.shape == empty.read(queue).shape == (0,)


@given(data=st.data(), shape=st.lists(st.integers(1, 5), min_size=1, max_size=5).map(tuple))
def test_views_match_numpy(context, data, shape):
    queue = cl.CommandQueue(context)
    model = np.arange(np.prod(shape), dtype=np.int16).reshape(shape)
    buffer = cl.Buffer.from_array(context, model)
    index = data.draw(boxes(shape))
    view = buffer[index]
    assert_array_equal(view.read(queue), model[index])

    view.write(queue, -model[index])
    model[index] *= -1
    assert_array_equal(buffer.read(queue), model)

    dense = cl.Buffer(context, view.shape, view.dtype)
    view.copy_to(queue, dense)
    view.fill(queue, 1234)
    assert_array_equal(dense.read(queue), model[index])
    filled = model.copy()
    filled[index] = 1234
    assert_array_equal(buffer.read(queue), filled)

    dense.copy_to(queue, view)
    with view.map(queue, "r") as mapped:
        assert_array_equal(mapped, model[index])


@pytest.mark.parametrize(
    ("source", "target"),
    [(np.s_[:3], np.s_[1:]), (np.s_[:2], np.s_[2:]), (np.s_[:, :4], np.s_[:, 2:])],
)
def test_copies_within_a_buffer_may_overlap(context, queue, source, target):
    buffer, model = cl.Buffer.from_array(context, GRID), GRID.copy()
    buffer[source].copy_to(queue, buffer[target])
    model[target] = model[source]
    assert_array_equal(buffer.read(queue), model)


def test_copy_between_rectangles_of_different_pitch(context, queue):
    target = cl.Buffer.from_array(context, np.zeros((5, 9), np.int32))
    cl.Buffer.from_array(context, GRID)[1:3, 2:5].copy_to(queue, target[3:, 4:7])
    expected = np.zeros((5, 9))
    expected[3:, 4:7] = GRID[1:3, 2:5]
    assert_array_equal(target.read(queue), expected)


@pytest.mark.parametrize(
    ("index", "error"),
    [
        (4, IndexError),
        (np.s_[0, 0, 0], IndexError),
        (np.s_[::2], ValueError),
        ([0, 1], TypeError),
        (1.0, TypeError),
    ],
)
def test_indexing_refuses(context, index, error):
    with pytest.raises(error):
        cl.Buffer.from_array(context, GRID)[index]


def test_view_reinterprets(context, queue):
    buffer = cl.Buffer.from_array(context, GRID)
    for dtype in (np.float32, np.uint8, np.int64):
        assert_array_equal(buffer.view(dtype).read(queue), GRID.view(dtype), strict=True)
    assert_array_equal(buffer[:, 2:4].view(np.int64).read(queue), GRID.view(np.int64)[:, 1:2])
    assert ints(context, 8).view(cl.types.int4).shape == (2, 4)
    with pytest.raises(ValueError, match="no multiple"):
        buffer[:, :3].view(np.int64)


def test_fill_with_any_pattern(context, queue):
    record = cl.struct("Odd", a="int", b="float", c="int")
    records = cl.Buffer(context, 20_000, record)
    records[1:].fill(queue, {"a": 1, "b": 0.5, "c": -1})
    records[:1].fill(queue, 0)
    assert records.read(queue).tolist() == [(0, 0, 0)] + [(1, 0.5, -1)] * 19_999
    vectors = cl.Buffer(context, 3, cl.types.float4)
    vectors.fill(queue, (1, 2, 3, 4))
    assert vectors.read(queue).tolist() == [[1, 2, 3, 4]] * 3
    for value, error in [(0.5, TypeError), (2**31, OverflowError), ((1, 2), ValueError)]:
        with pytest.raises(error):
            ints(context).fill(queue, value)


def test_wrapped_memory_is_used_in_place(context, queue, kernels):
    host = np.arange(16, dtype=np.int32)
    buffer = cl.Buffer.wrap(context, host)
    kernels["add"](queue, 16, buffer, 100)
    with buffer.map(queue, "r") as mapped:
        assert np.shares_memory(mapped, host) or is_simulator(queue.device)
        assert mapped.tolist() == list(range(100, 116))


@pytest.mark.parametrize("layout", HOST_LAYOUTS)
def test_wrap_refuses_what_it_would_have_to_copy(context, layout):
    with pytest.raises(ValueError, match="from_array"):
        cl.Buffer.wrap(context, HOST_LAYOUTS[layout](GRID))


def test_pinned_arrays_are_ordinary_arrays(context, queue):
    pinned = cl.pinned_empty(context, GRID.shape, np.int32)
    assert type(pinned) is np.ndarray and pinned.flags.writeable
    pinned[...] = GRID
    buffer = cl.Buffer.from_array(context, pinned)
    buffer[2:].read_async(queue, pinned[:2]).wait()
    assert_array_equal(pinned[:2], GRID[2:])


@pytest.mark.parametrize("staging", ["0", "1", ""])
def test_large_transfers_keep_order_and_wait_lists(context, queue, kernels, staging, monkeypatch):
    monkeypatch.setenv("CLWRAP_STAGING", staging)
    data = np.arange((9 << 20) // 4 + 3, dtype=np.int32)
    buffer = cl.Buffer.from_array(context, data)
    assert np.array_equal(buffer.read(queue), data)

    gate, out = cl.UserEvent(context), np.zeros_like(data)
    buffer[5:].write_async(queue, data[:-5], wait_for=gate)
    kernels["add"](queue, 8, buffer, 7)
    done = buffer.read_async(queue, out)
    assert done.status == cl.EventStatus.QUEUED and not out.any()
    gate.complete()
    done.wait()
    expected = np.concatenate([data[:5], data[:-5]])
    expected[:8] += 7
    assert np.array_equal(out, expected)


@pytest.mark.slow
def test_sizes_and_offsets_past_4_gib(run_python, device):
    if device.max_mem_alloc_size < (4 << 30) + 4096 or is_simulator(device):
        pytest.skip("the device cannot allocate that much")
    run_python("""
        import numpy as np, clwrap as cl
        context = cl.Context()
        queue = cl.CommandQueue(context)
        edge = 4 << 30
        buffer = cl.Buffer(context, edge + 4096, np.uint8)
        buffer.fill(queue, 7)
        buffer[edge + 1 : edge + 3].write(queue, [1, 2])
        buffer[edge : edge + 4].copy_to(queue, buffer[edge + 4092 :])
        assert buffer[edge - 1 : edge + 4].read(queue).tolist() == [7, 7, 1, 2, 7]
        assert buffer[-5:].read(queue).tolist() == [7, 7, 1, 2, 7]
        assert buffer[:2].read(queue).tolist() == [7, 7]
    """)


def test_creation_with_properties(context, queue):
    require(context, "OpenCL 3.0")
    buffer = cl.Buffer(context, 4, np.int32, properties=[])
    buffer.fill(queue, 3)
    assert buffer.read(queue).tolist() == [3] * 4
    with pytest.raises(ValueError, match="pairs"):
        cl.Buffer(context, 4, np.int32, properties=[0x7FF1])


def test_migration_keeps_the_contents(context, queue):
    buffer = cl.Buffer.from_array(context, GRID)
    buffer.migrate(queue, to_host=True)
    assert buffer.migrate(queue).command_type == cl.CommandType.MIGRATE_MEM_OBJECTS
    assert_array_equal(buffer.read(queue), GRID)


def test_destructor_callback(context):
    destroyed = threading.Event()
    with ints(context) as buffer:
        buffer.add_destructor_callback(destroyed.set)
        assert not destroyed.is_set()
    assert destroyed.wait(20)


@pytest.mark.parametrize("shape", [0, (), (5, 3), 2**18 + 1])
@pytest.mark.parametrize("dtype", ["f4", cl.types.int3, cl.struct("Odd", a="char", b="short[2]")])
def test_zeros(context, queue, shape, dtype):
    cl.Buffer(context, shape, dtype).view("u1").fill(queue, 7).wait()  # memory to be used again
    zeros, expected = cl.Buffer.zeros(context, shape, dtype), np.zeros(shape, dtype)
    assert (zeros.shape, zeros.dtype) == (expected.shape, expected.dtype)
    assert zeros.read(queue).tobytes() == bytes(expected.nbytes)


@pytest.mark.parametrize("kind", [cl.Buffer, cl.SVM])
def test_reshape(context, queue, kernels, kind):
    require(context, FEATURE_OF_CLASS.get(kind))
    values = np.arange(24, dtype=np.int32).reshape(4, 6)
    memory = kind.from_array(context, values)
    for shape in (-1, 12, (3, -1), (-1, 2, 2), [1, 12], np.array([2, 6])):
        assert np.array_equal(memory[2:].reshape(shape).read(queue), values[2:].reshape(shape))
    kernels["add"](queue, 24, memory.reshape(-1), 1)
    assert np.array_equal(memory.read(queue), values + 1)
    assert memory[:0].reshape((-1, 3)).shape == (0, 3)
    assert memory[0, :1].reshape(()).shape == ()
    assert memory.reshape(2, -1, 3).shape == (2, 4, 3)
    with pytest.raises(TypeError, match="a shape is an integer or a tuple of integers"):
        memory.reshape((2, 4), 3)
    for shape in (23, (5, -1), (-1, -1), (-4, -6), (0, -1), (-1, -2, -3)):
        with pytest.raises(ValueError, match="24 elements cannot have shape"):
            memory.reshape(shape)
    with pytest.raises(ValueError, match="not contiguous"):
        memory[:, 1:].reshape(-1)
