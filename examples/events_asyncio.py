"""Await commands under asyncio: concurrent jobs, a timeout, a user event and a callback."""

import argparse
import asyncio
from pathlib import Path

import numpy as np

import clwrap as cl

JOB_SIZE = 25_000


def collatz_steps(n: int) -> int:
    count = 0
    while n > 1:
        n = 3 * n + 1 if n % 2 else n // 2
        count += 1
    return count


async def longest_chain(kernel: cl.Kernel, first: int, start: cl.Event) -> tuple[int, int]:
    """The most steps that any number of a job takes, and that number."""
    queue = cl.CommandQueue(kernel.context)
    on_device = cl.Buffer(kernel.context, JOB_SIZE, np.uint32)
    steps = np.empty(JOB_SIZE, np.uint32)

    kernel(queue, JOB_SIZE, first, on_device, wait_for=start)
    await on_device.read_async(queue, steps)  # the event loop runs other tasks meanwhile
    return int(steps.max()), first + int(steps.argmax())


async def run_jobs(context: cl.Context) -> None:
    kernel = cl.Program.from_file(context, Path(__file__).with_suffix(".cl")).kernels["collatz"]
    start = cl.UserEvent(context)
    firsts = range(1, 4 * JOB_SIZE, JOB_SIZE)
    jobs = asyncio.gather(*(longest_chain(kernel, first, start) for first in firsts))

    # A timeout ends only the wait. The commands stay queued behind the user event.
    try:
        await asyncio.wait_for(asyncio.shield(jobs), timeout=0.1)
    except TimeoutError:
        print("timed out: the jobs are waiting for the user event")

    # Callbacks run on clwrap's dispatcher thread, so this one hands over to the loop.
    loop = asyncio.get_running_loop()
    called: asyncio.Future[cl.Event] = loop.create_future()
    start.add_done_callback(lambda event: loop.call_soon_threadsafe(called.set_result, event))
    start.complete()
    print(f"callback: the user event is {(await called).status.name}")

    for first, (steps, number) in zip(firsts, await jobs, strict=True):
        assert steps == collatz_steps(number)
        print(f"from {first} to {first + JOB_SIZE - 1}: {number} takes {steps} steps")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", metavar="QUERY", help="gpu, cpu, 0:1 or part of a name")
    with cl.Context(parser.parse_args().device) as context:
        asyncio.run(run_jobs(context))


if __name__ == "__main__":
    main()
