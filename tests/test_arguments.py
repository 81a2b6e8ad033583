"""Kernel arguments in their rarer forms, and from several threads at once."""

import threading
from concurrent.futures import ThreadPoolExecutor

from helpers import ints, kernel, or_skip

import clwrap as cl


def test_threads_can_bind_a_kernel_that_has_not_been_used(context, queue, kernels):
    data, together = ints(context), threading.Barrier(8)

    def bind(add):
        together.wait()
        return add.bind(data, 1)

    with ThreadPoolExecutor(8) as pool:
        for _ in range(10):
            for bound in list(pool.map(bind, [kernels["add"].clone()] * 8)):
                bound(queue, 8)
    assert data.read(queue).tolist() == [80] * 8


def test_a_kernel_of_sub_devices_can_be_wrapped(device):
    parts = or_skip(lambda: device.partition(equally=1))[:2]
    with cl.Context(parts) as context:
        original = kernel(context, "kernel void seven(global int *data) { data[0] = 7; }")
        queue, data = cl.CommandQueue(context, parts[-1]), ints(context, 1)
        cl.Kernel.from_int_ptr(original.int_ptr, context)(queue, 1, data)
        assert data.read(queue) == 7
