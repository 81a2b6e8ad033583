"""Python functions as commands."""

import threading

import numpy as np
import pytest
from helpers import FEATURE_OF_CLASS, ints, require

import clwrap as cl


@cl.NativeKernel
def scale(array, factor):
    array *= factor


def test_it_runs_in_the_queues_order(context, queue, kernels):
    buffer = ints(context, 4)
    kernels["set"](queue, 4, buffer, 3)
    scale(queue, buffer, 5)
    kernels["add"](queue, 4, buffer, 1)
    scale(queue, buffer[2:], 2)
    assert buffer.read(queue).tolist() == [16, 16, 32, 32]


def test_it_follows_its_wait_list_without_blocking_the_caller(context, queue):
    gate, seen, anything = cl.UserEvent(context), [], {"key": object()}
    event = cl.NativeKernel(seen.append)(queue, anything, wait_for=gate)
    assert not seen
    gate.complete()
    event.wait()
    assert len(seen) == 1 and seen[0] is anything


def test_views_of_one_buffer_alias(context, queue):
    def function(whole, column, empty):
        column += 7
        whole[0, 0] = whole.sum() + empty.size

    buffer = ints(context, (2, 3))
    cl.NativeKernel(function)(queue, buffer, buffer[:, 1], buffer[:0])
    assert buffer.read(queue).tolist() == [[14, 7, 0], [0, 7, 0]]


@pytest.mark.parametrize("make", [cl.Image.from_array, cl.SVM.from_array])
def test_other_memory_is_mapped_around_the_call(context, queue, make):
    require(context, FEATURE_OF_CLASS[make.__self__])
    memory = make(context, np.ones((2, 3), np.float32))
    buffer = cl.Buffer.from_array(context, [2, 3], np.float32)
    cl.NativeKernel(np.multiply)(queue, memory[1, 1:], buffer, memory[0, :2])
    assert memory.read(queue).tolist() == [[2, 3, 1], [1, 1, 1]]


def test_its_exception_comes_out_of_wait_and_stops_later_commands(context, queue, kernels):
    def fail(array):
        raise KeyError("mine")

    buffer = ints(context, 1)
    event = cl.NativeKernel(fail)(queue, buffer)
    later = kernels["set"](queue, 1, buffer, 1)
    with pytest.raises(KeyError, match="mine") as caught:
        event.wait()
    assert event.status < 0 and later.error.__cause__ is caught.value
    assert buffer.read(queue)[0] == 0


def test_it_keeps_its_memory_alive(context, queue):
    gate, kept = cl.UserEvent(context), []
    with cl.Buffer.from_array(context, [1, 2]) as buffer:
        event = cl.NativeKernel(lambda a: kept.extend([a, a.sum()]))(queue, buffer, wait_for=gate)
    gate.complete()
    event.wait()
    assert kept[1] == 3 and not kept[0].flags.writeable


def test_waiting_inside_it_raises_rather_than_hangs(context, queue):
    buffer = ints(context)
    for function in (queue.finish, lambda: buffer.read(queue), lambda: queue.marker().wait()):
        with pytest.raises(cl.Error, match="cannot wait"):
            cl.NativeKernel(function)(queue).wait(30)


def test_it_runs_on_another_thread(queue):
    threads = []
    cl.NativeKernel(lambda: threads.append(threading.get_ident()))(queue).wait()
    assert threads and threads != [threading.get_ident()]
    with pytest.raises(TypeError, match="function"):
        cl.NativeKernel(3)


def test_out_of_order_it_does_not_wait_for_unrelated_commands(context, asynchronous):
    require(context, "out-of-order queues")
    queue = cl.CommandQueue(context, out_of_order=True, profiling=True)
    gate = cl.UserEvent(context)
    held = queue.marker(wait_for=gate)
    cl.NativeKernel(int)(queue).wait(timeout=20)
    assert held.status == cl.EventStatus.QUEUED
    gate.complete()


def test_buffers_arrive_in_the_order_given(context, queue):
    buffers = [cl.Buffer.from_array(context, np.full(4, number, np.int32)) for number in range(3)]
    seen = []
    look = cl.NativeKernel(lambda *arrays: seen.append([int(array[0]) for array in arrays]))
    orders = [[2, 0, 1], [1, 0], [0, 2, 1, 0]]
    for order in orders:
        look(queue, *(buffers[number] for number in order)).wait()
    assert seen == orders


def test_a_function_whose_body_would_not_run_is_refused():
    async def coroutine(array):
        array[...] = 1

    def generator(array):
        yield array

    for function in (coroutine, generator):
        with pytest.raises(TypeError, match="plain function"):
            cl.NativeKernel(function)
