"""Check that memory stays flat over very many launches, transfers, callbacks and temporaries.

Each kind of work runs for a tenth of COUNT, and then for the rest. The process's resident memory
and Python's allocated blocks must not grow in between. Linux only.
"""

import argparse
import ctypes
import gc
import os
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import clwrap as cl

BATCH = 500
ALLOWED_MIB = 8
ALLOWED_BLOCKS = 500


def usage() -> tuple[float, int]:
    """Resident MiB, and Python's allocated blocks."""
    time.sleep(0.1)  # jobs that wait for a background thread are not growth
    gc.collect()
    trim = getattr(ctypes.CDLL(None), "malloc_trim", None)
    if trim is not None:
        trim(0)
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20, sys.getallocatedblocks()


def workloads(queue: cl.CommandQueue) -> dict[str, Callable[[], None]]:
    context = queue.context
    source = "kernel void add(global int *x, int amount) { *x += amount; }"
    add = cl.Program(context, source).kernels["add"]
    buffer = cl.Buffer.from_array(context, np.zeros(64, np.int32))

    def launches() -> None:
        for step in range(BATCH // 2):
            add(queue, 1, buffer, step)
            add.submit(queue, 1, buffer, -step)

    def transfers() -> None:
        for _ in range(BATCH // 2):
            buffer.write_async(queue, np.zeros(64, np.int32))
            buffer.read_async(queue, np.empty(64, np.int32))

    def callbacks() -> None:
        called = threading.Semaphore(0)
        for _ in range(BATCH):
            add(queue, 1, buffer, 0).add_done_callback(lambda _: called.release())
        for _ in range(BATCH):
            called.acquire()

    def temporaries() -> None:
        for _ in range(BATCH // 2):
            zeros = cl.Buffer(context, 2048, np.int32)
            add(queue, 1, zeros[1024:], 0, wait_for=zeros.fill(queue, 0))

    return {
        "launches": launches,
        "async transfers": transfers,
        "callbacks": callbacks,
        "temporaries": temporaries,
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", nargs="?", type=int, default=1_000_000)
    parser.add_argument("--device")
    arguments = parser.parse_args()
    first = arguments.count // 10

    is_flat = True
    with cl.Context(arguments.device) as context, cl.CommandQueue(context) as queue:
        print(f"{queue.device.name}: growth from {first:,} to {arguments.count:,}")
        for name, batch in workloads(queue).items():
            samples = []
            for count in (first, arguments.count - first):
                for _ in range(max(count // BATCH, 1)):
                    batch()
                    queue.finish()
                samples.append(usage())
            mib, blocks = (after - before for before, after in zip(*samples, strict=True))
            is_flat &= mib < ALLOWED_MIB and blocks < ALLOWED_BLOCKS
            print(f"  {name:16} {mib:+6.1f} MiB  {blocks:+6d} Python blocks")
    print("flat" if is_flat else "GROWING")
    return 0 if is_flat else 1


if __name__ == "__main__":
    sys.exit(main())
