"""Transfers and copies of scattered elements, and their order among other commands."""

import threading
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import FEATURE_OF_CLASS, require

import clwrap as cl
from clwrap._memory import staging

NUMBERS = np.arange(6 * 6 * 6, dtype=np.int32).reshape(6, 6, 6)
SIX_ELEMENTS = [
    np.s_[0, 0],
    np.s_[1, :, 2],
    np.s_[:, 3, 1:2],
    np.s_[2:3, :, 4:5],
]
TWO_BY_THREE = [
    np.s_[1, :2, 2:5],
    np.s_[:2, 1:4, 0],
    np.s_[3:5, 2:3, :3],
    np.s_[4:5, 4:, 3:],
]


@pytest.mark.parametrize("kind", [cl.Buffer, cl.SVM])
def test_copy_between_strided_views_of_different_shapes(context, queue, kind):
    require(context, FEATURE_OF_CLASS.get(kind))
    source = kind.from_array(context, NUMBERS)
    target = kind.from_array(context, NUMBERS)
    flat = SIX_ELEMENTS[:2]
    groups = [
        (SIX_ELEMENTS, SIX_ELEMENTS),
        (TWO_BY_THREE, TWO_BY_THREE),
        (flat, TWO_BY_THREE),
        (TWO_BY_THREE, flat),
    ]
    for here, there in [(a, b) for ours, theirs in groups for a in ours for b in theirs]:
        expected = np.full_like(NUMBERS, -1)
        expected[there] = NUMBERS[here].reshape(expected[there].shape)
        target.fill(queue, -1)
        source[here].copy_to(queue, target[there])
        assert np.array_equal(target.read(queue), expected), (here, there)


PIXELS = np.arange(1, 25, dtype=np.uint8).reshape(2, 4, 3)
WORDS = PIXELS.astype(np.int32)


@pytest.mark.parametrize("blocking", [False, True])
@pytest.mark.parametrize(
    ("kind", "values", "host"),
    [
        (cl.Buffer, WORDS, np.zeros_like(WORDS, order="F")),
        (cl.Buffer, WORDS, np.zeros_like(WORDS, np.dtype(np.int32).newbyteorder())),
        (cl.Image, PIXELS, np.zeros_like(PIXELS)),
    ],
    ids=["strided", "swapped", "rgb"],
)
def test_a_write_takes_the_values_that_the_array_has_in_its_turn(
    context, queue, asynchronous, kind, values, host, blocking
):
    require(context, FEATURE_OF_CLASS.get(kind))
    source = kind.from_array(context, values)
    for on in (queue, cl.CommandQueue(context)):
        target = kind.from_array(context, np.zeros_like(values))
        host[...] = 0
        gate = cl.UserEvent(context)
        filled = source.read_async(queue, host, wait_for=gate)
        wait_for = () if on is queue else [filled]
        if blocking:
            threading.Timer(0.05, gate.complete).start()
            target.write(on, host, wait_for=wait_for)
        else:
            target.write_async(on, host, wait_for=wait_for)
            gate.complete()
        assert np.array_equal(target.read(on), values)


def test_writing_a_single_value_points_to_fill(context, queue):
    buffer = cl.Buffer(context, 3, np.int32)
    with pytest.raises(ValueError, match="use fill"):
        buffer.write(queue, 5)
    buffer[1:2].write(queue, 5)
    assert buffer[1].read(queue) == 5


def test_the_axes_of_nested_array_dtypes_join_the_shape(context, queue):
    pairs = cl.Buffer(context, 3, np.dtype((cl.types.float4, 2)))
    pairs.fill(queue, (1, 2, 3, 4))
    assert (pairs.shape, pairs.dtype) == ((3, 2, 4), np.float32)
    assert pairs.read(queue)[2, 1].tolist() == [1, 2, 3, 4]
    swapped = np.dtype([("lanes", np.dtype(np.float32).newbyteorder(), 3)])
    records = cl.Buffer(context, 1, np.dtype((swapped, 2)))
    records.fill(queue, {"lanes": (1, 2, 3)})
    assert records.view(np.float32).read(queue).tolist() == [[1, 2, 3, 1, 2, 3]]


@pytest.mark.parametrize("out_of_order", [False, True])
def test_a_write_has_ended_when_it_returns(context, queue, out_of_order):
    require(context, "out-of-order queues" if out_of_order else None)
    writer = cl.CommandQueue(context, out_of_order=out_of_order)
    reader = writer if out_of_order else queue
    buffer = cl.Buffer(context, 2, np.int32)
    with writer:
        for number in range(0, 1500, 3):
            buffer.write(writer, np.full(2, number, np.int32))
            assert buffer.read(reader)[1] == number
            buffer.write(writer, [0, number + 1])
            assert buffer.read(reader)[1] == number + 1
            buffer.write(writer, np.full(4, number + 2, np.int32)[::2], wait_for=writer.marker())
            assert buffer.read(reader)[1] == number + 2


def test_a_queue_that_is_made_after_a_write_sees_it(run_python):
    run_python("""
        import numpy as np
        import clwrap as cl

        context = cl.Context()
        writer, buffer = cl.CommandQueue(context), cl.Buffer(context, 1, np.int32)
        for number in range(200):
            buffer.write(writer, np.full(1, number, np.int32) if number % 2 else [number])
            with cl.CommandQueue(context) as reader:
                assert buffer.read(reader) == number
    """)


def test_large_transfers_take_the_faster_route(device, monkeypatch, asynchronous):
    """On a clock by which staging wins the reads and loses the writes, until the host changes."""
    now, routes, slow_routes = [0.0], [], {"staged write", "driver read"}
    move = staging.StagedTransfer._move

    def timed_move(transfer, queue, start, data, *event):
        route = "staged" if transfer._chunks else "driver"
        route += " write" if transfer._upload else " read"
        now[0] += data.size * (3 if route in slow_routes else 2 if "write" in route else 1)
        routes.extend([] if start else [route])
        move(transfer, queue, start, data, *event)

    monkeypatch.setenv("CLWRAP_STAGING", "")
    monkeypatch.setattr(staging, "time", SimpleNamespace(perf_counter=lambda: now[0]))
    monkeypatch.setattr(staging.StagedTransfer, "_move", timed_move)
    monkeypatch.setattr(staging, "_DRIVER_PIECE", 5 << 20)
    with cl.Context(device) as context:
        context._all_discrete = True
        queue, data = cl.CommandQueue(context), np.arange((4 << 20) + 3, dtype=np.int32)
        buffer = cl.Buffer(context, data.shape, data.dtype)

        def round_trips(count):
            routes.clear()
            for _ in range(count):
                data[:] += 1
                buffer.write(queue, data)
                assert np.array_equal(buffer.read(queue), data)
            return set(routes)

        assert round_trips(2) == {"driver write", "driver read"}
        assert round_trips(2) == {"staged write", "staged read"}
        assert round_trips(4) == {"driver write", "staged read"}
        slow_routes.symmetric_difference_update({"staged write", "driver write"})
        round_trips(26)
        assert round_trips(2) == {"staged write", "staged read"}
