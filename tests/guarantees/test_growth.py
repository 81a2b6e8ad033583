"""Threads stay bounded, and neither memory nor time grows faster than the work."""

import asyncio
import gc
import itertools
import sys
import tracemalloc
import weakref

import numpy as np
import pytest
from helpers import eventually, require, script

import clwrap as cl

PILES = {
    "dropped queues": "queues.pop().marker(wait_for=running)",
    "native kernels": "cl.NativeKernel(int)(queues[i], wait_for=running)",
    "waits that time out": """
        with contextlib.suppress(TimeoutError):
            queue.marker().wait(0.003)
    """,
}


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("pile", PILES)
def test_what_waits_for_a_kernel_has_no_thread_of_its_own(run_python, asynchronous, pile):
    run_python(
        script(f"""
        import _thread, contextlib, textwrap
        # They are made first: NVIDIA's driver can wait for the kernel to make a queue.
        queues = [cl.CommandQueue(context) for _ in range(100)]
        running = busy(100)
        faulthandler.dump_traceback_later(15, exit=True)
        for i in range(100):
            exec(textwrap.dedent({PILES[pile]!r}))
        assert _thread._count() < 25, _thread._count()
        os._exit(0)
        """)
    )


def test_cancelled_awaits_leave_nothing(context):
    gate = cl.UserEvent(context)

    async def wait():
        await gate

    async def cancel_waits(count):
        for _ in range(count):
            task = asyncio.create_task(wait())
            await asyncio.sleep(0)
            task.cancel()
            await asyncio.sleep(0)
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    async def main():
        before = await cancel_waits(10)
        assert await cancel_waits(1000) - before < 20_000
        gate.complete()
        await gate

    tracemalloc.start()
    try:
        asyncio.run(main())
    finally:
        tracemalloc.stop()


def python_calls(job, count):
    calls = itertools.count()
    sys.setprofile(lambda *_: next(calls))
    try:
        job(count)
    finally:
        sys.setprofile(None)
    return next(calls)


@pytest.mark.parametrize("kind", ["buffer", "svm", "image rows", "image columns"])
def test_mapping_many_views_has_linear_cost(context, queue, kind):
    require(context, {"buffer": None, "svm": "svm"}.get(kind, "images"))

    def map_views(count):
        if kind.startswith("image"):
            image = cl.Image.from_array(context, np.zeros((count, count, 4), np.uint8))
            views = [
                image[i : i + 1] if "rows" in kind else image[:, i : i + 1] for i in range(count)
            ]
        else:
            rows = (cl.SVM if kind == "svm" else cl.Buffer)(context, (count, 4), np.int32)
            views = [rows[i] for i in range(count)]
        for mapping in [view.map_async(queue, "w") for view in views]:
            mapping.unmap_async()

    map_views(4)
    assert python_calls(map_views, 300) < 15 * python_calls(map_views, 30)


def test_wrapped_memory_does_not_wait_for_a_queue_that_never_used_it(context, queue, kernels):
    other, gate = cl.CommandQueue(context), cl.UserEvent(context)
    other.marker(wait_for=gate)
    host = np.zeros(1024, np.int32)
    kernels["add"](queue, 8, cl.Buffer.wrap(context, host), 1)
    reference = weakref.ref(host)
    del host
    assert eventually(lambda: reference() is None)
    gate.complete()
