"""Kernel arguments in their rarer forms, and from several threads at once."""

import threading
from concurrent.futures import ThreadPoolExecutor

from helpers import ints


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
