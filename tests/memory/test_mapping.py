"""Mapped memory."""

import numpy as np
import pytest
from helpers import ints

import clwrap as cl


def test_writes_reach_the_device(context, queue, kernels):
    buffer = ints(context, (3, 4))
    with buffer[1:, 1:3].map(queue, "w") as array:
        array[...] = [[1, 2], [3, 4]]
    kernels["add"](queue, 12, buffer, 10)
    with buffer.map(queue, "r") as array:
        assert array.tolist() == [[10, 10, 10, 10], [10, 11, 12, 10], [10, 13, 14, 10]]
        assert not array.flags.writeable


def test_the_array_turns_read_only(context, queue):
    mapping = ints(context).map(queue)
    with mapping as array:
        assert array is mapping.array and array.flags.writeable
    assert mapping.closed and not array.flags.writeable
    mapping.close()
    with pytest.raises(cl.ClosedError):
        _ = mapping.array


def test_non_blocking(context, queue):
    buffer, gate = ints(context), cl.UserEvent(context)
    buffer.fill(queue, 5, wait_for=gate)
    mapping = buffer.map_async(queue)
    assert mapping.event.status == cl.EventStatus.QUEUED
    gate.complete()
    mapping.array[0] += 1
    unmapped = mapping.unmap_async()
    assert buffer.read(queue, wait_for=unmapped)[:2].tolist() == [6, 5]


def test_mapped_memory_cannot_be_used(context, queue, kernels):
    buffer = ints(context)
    kernels["set"](queue, 8, buffer, 1)
    kernels["set"](queue, 8, buffer, 1)
    with buffer[:4].map(queue):
        uses = [lambda: kernels["set"](queue, 8, buffer, 2), lambda: buffer[4:].read(queue)]
        for use in [*uses, lambda: buffer[3:].map(queue, "r")]:
            with pytest.raises(ValueError, match="is mapped"):
                use()
        with buffer[4:].map(queue) as beside:
            assert beside.tolist() == [1] * 4
    with buffer.map(queue, "r"):
        assert buffer.read(queue).tolist() == [1] * 8
        with pytest.raises(ValueError, match="is mapped"):
            buffer.fill(queue, 0)


def test_a_dropped_mapping_is_unmapped_with_its_last_array(context, queue):
    buffer = ints(context)
    part = buffer.map(queue).array[:2]
    part[:] = 9
    with pytest.raises(ValueError, match="is mapped"):
        buffer.read(queue)
    del part
    assert buffer.read(queue)[:3].tolist() == [9, 9, 0]


def test_an_exception_in_the_block_unmaps(context, queue):
    buffer = ints(context)
    with pytest.raises(KeyError), buffer.map(queue) as array:
        array[0] = 1
        raise KeyError
    assert buffer.read(queue)[0] == 1


def test_a_failed_map_raises_and_leaves_the_buffer_usable(context, queue):
    buffer, gate = ints(context), cl.UserEvent(context)
    gate.fail()
    with pytest.raises(cl.OpenCLError, match="did not run"):
        buffer.map(queue, wait_for=gate)
    assert buffer.read(queue).tolist() == [0] * 8


def test_unmapping_survives_a_failure_in_the_queue(context, queue):
    buffer, gate = ints(context), cl.UserEvent(context)
    with pytest.raises(cl.OpenCLError, match="did not run"), buffer.map(queue) as array:
        array[0] = 3
        queue.marker(wait_for=gate)
        gate.fail()
    assert buffer.read(queue)[0] == 3


def test_the_mode_is_checked(context, queue):
    with pytest.raises(ValueError, match="'r', 'w' or 'rw'"):
        ints(context).map(queue, "read")


def test_structs_map_as_records(context, queue):
    point = cl.struct("Point", mass="float", position="float3")
    buffer = cl.Buffer.from_array(context, np.zeros(2, point))
    with buffer.map(queue) as points:
        points["position"] = [[1, 2, 3], [4, 5, 6]]
    assert buffer.read(queue)["position"].tolist() == [[1, 2, 3], [4, 5, 6]]
