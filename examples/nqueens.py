"""Count the ways to place N queens on a chessboard, on several devices or on a Dask cluster.

The host places the first few queens in every possible way, and each opening becomes a task. A
device holds a buffer of tasks and advances them by a bounded number of moves per launch. Between
launches, the host replaces the finished tasks with new ones.
"""

from __future__ import annotations

import argparse
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import clwrap as cl

# Read at import, so that the text travels to Dask workers, which do not have the file.
SOURCE = Path(__file__).with_suffix(".cl").read_text()

MAX_N = 24
TASKS_WANTED = 500_000
CHUNKS_PER_WORKER = 4

KNOWN_COUNTS = {
    **{1: 1, 2: 0, 3: 0, 4: 2, 5: 10, 6: 4, 7: 40, 8: 92, 9: 352, 10: 724, 11: 2_680},
    **{12: 14_200, 13: 73_712, 14: 365_596, 15: 2_279_184, 16: 14_772_512, 17: 95_815_104},
    **{18: 666_090_624, 19: 4_968_057_848, 20: 39_029_188_884},
}

Task = cl.struct(
    "Task",
    solutions="ulong",  # found so far
    active="uchar",
    weight="uchar",  # 2 if the task also stands for its mirror image
    fixed_rows="uchar",  # the opening, which the search never takes back
    row="uchar",  # the next square to try
    column="uchar",
    queens=("uchar", MAX_N),  # the column of the queen in each row above `row`
)


class Share(NamedTuple):
    """The part of the search that one device did."""

    worker: str
    tasks: int
    solutions: int


def opening_tasks(n: int) -> np.ndarray:
    """A task for each way to fill the first rows, but for mirror images."""
    boards = np.zeros((1, 0), np.int8)
    for row in range(n // 3):
        if len(boards) >= TASKS_WANTED:
            break
        columns = np.arange(n if row else (n + 1) // 2, dtype=np.int8)
        safe = np.ones((len(boards), len(columns)), bool)
        for earlier in range(row):
            distance = abs(boards[:, earlier, None] - columns)
            safe &= (distance != 0) & (distance != row - earlier)
        parents, chosen = np.nonzero(safe)
        boards = np.column_stack([boards[parents], columns[chosen]])

    rows = boards.shape[1]
    tasks = np.zeros(len(boards), Task)
    tasks["active"] = 1
    tasks["weight"] = np.where(boards[:, 0] < n // 2, 2, 1) if rows else 1
    tasks["fixed_rows"] = tasks["row"] = rows
    tasks["queens"][:, :rows] = boards
    return tasks


class TaskPool:
    """The tasks that no device has taken yet. Threads can share it."""

    def __init__(self, tasks: np.ndarray) -> None:
        self._tasks = tasks
        self._lock = threading.Lock()
        self.cancelled = False

    def take(self, count: int) -> np.ndarray:
        with self._lock:
            taken, self._tasks = self._tasks[:count], self._tasks[count:]
        return taken


class Solver:
    """One device, with its own context and the kernel built for an N x N board."""

    def __init__(self, device: cl.Device, n: int, steps: int) -> None:
        self.device, self.steps = device, steps
        self.context = cl.Context(device)
        program = cl.Program(self.context, SOURCE, defines={"N": n}, types=[Task])
        self.advance = program.kernels["advance"]
        # With slots in proportion to the device, a launch takes about as long on any.
        self.slots = device.max_compute_units * (256 if cl.DeviceType.CPU in device.type else 1024)

    def solve(self, pool: TaskPool) -> Share:
        """Work on the pool's tasks until there are none left."""
        taken = solutions = 0
        buffer = cl.Buffer.from_array(self.context, np.zeros(self.slots, Task))
        with buffer, cl.CommandQueue(self.context) as queue:
            while not pool.cancelled:
                with buffer.map(queue) as tasks:
                    solutions += int(tasks["solutions"].sum())
                    tasks["solutions"] = 0
                    idle = np.flatnonzero(tasks["active"] == 0)
                    fresh = pool.take(len(idle))
                    tasks[idle[: len(fresh)]] = fresh
                    taken += len(fresh)
                    if not tasks["active"].any():
                        break
                self.advance.submit(queue, self.slots, buffer, self.steps)
        return Share(self.device.name, taken, solutions)


def search_with_threads(n: int, steps: int, devices: list[cl.Device]) -> list[Share]:
    """A thread for each device. They draw from one pool, so a faster device does more."""
    solvers = [Solver(device, n, steps) for device in devices]
    pool = TaskPool(opening_tasks(n))
    with ThreadPoolExecutor(len(solvers)) as threads:
        try:
            futures = [threads.submit(solver.solve, pool) for solver in solvers]
            return [future.result() for future in as_completed(futures)]
        finally:
            pool.cancelled = True  # after Ctrl-C or an error, the other threads stop too


def search_with_dask(n: int, steps: int, address: str, queries: list[str | None]) -> list[Share]:
    """The same search on Dask workers: those at `address`, or a local one for each query."""
    from dask import distributed

    class SolverPlugin(distributed.WorkerPlugin):
        """Gives every worker one context, also a worker that joins or restarts later."""

        def setup(self, worker: Any) -> None:
            query = queries[0 if address else worker.name]
            self.solver = Solver(cl.select_device(query), n, steps)
            self.tasks = opening_tasks(n)  # cheaper to make again than to send

        def teardown(self, worker: Any) -> None:
            if hasattr(self, "solver"):
                self.solver.context.close()

    def solve_chunk(plugin_name: str, index: int, chunks: int) -> Share:
        worker = distributed.get_worker()
        plugin = worker.plugins[plugin_name]
        share = plugin.solver.solve(TaskPool(plugin.tasks[index::chunks]))
        return share._replace(worker=f"worker {worker.name}, {share.worker}")

    with ExitStack() as stack:
        cluster = address or stack.enter_context(
            distributed.LocalCluster(
                n_workers=len(queries),
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address=None,
                # Even without a dashboard the scheduler serves HTTP, by default on a fixed port.
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            )
        )
        client = stack.enter_context(distributed.Client(cluster))
        client.wait_for_workers(1)
        name = f"nqueens-{client.id}"  # others may be using the same cluster
        stack.callback(client.unregister_worker_plugin, name)
        client.register_plugin(SolverPlugin(), name=name)

        chunks = CHUNKS_PER_WORKER * len(client.nthreads())
        futures = [client.submit(solve_chunk, name, index, chunks) for index in range(chunks)]
        return client.gather(futures)


def by_worker(shares: list[Share]) -> list[Share]:
    tasks, solutions = Counter[str](), Counter[str]()
    for share in shares:
        tasks[share.worker] += share.tasks
        solutions[share.worker] += share.solutions
    return [Share(worker, tasks[worker], solutions[worker]) for worker in tasks]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("n", type=int, metavar="N", help=f"the board's size, 1 to {MAX_N}")
    parser.add_argument(
        "--device",
        action="append",
        metavar="QUERY",
        help="gpu, cpu, 0:1 or part of a name; repeat it for several (default: the best device)",
    )
    parser.add_argument(
        "--dask",
        nargs="?",
        const="",
        metavar="ADDRESS",
        help="run on the Dask scheduler at ADDRESS, or else on a local worker for each device",
    )
    parser.add_argument(
        "--steps", type=int, default=20_000, help="moves per task and launch (default: %(default)s)"
    )
    arguments = parser.parse_args()
    if not 1 <= arguments.n <= MAX_N:
        parser.error(f"N must be from 1 to {MAX_N}")
    if not 1 <= arguments.steps < 2**32:
        parser.error("--steps must be at least 1, and fit in 32 bits")
    if arguments.dask and len(arguments.device or ()) > 1:
        parser.error("a cluster's workers share one --device, or each reads its CLWRAP_DEVICE")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    n, steps, queries = arguments.n, arguments.steps, arguments.device or [None]

    start = time.perf_counter()
    if arguments.dask is None:
        shares = search_with_threads(n, steps, [cl.select_device(query) for query in queries])
    else:
        shares = by_worker(search_with_dask(n, steps, arguments.dask, queries))
    seconds = time.perf_counter() - start

    for share in sorted(shares):
        print(f"{share.worker}: {share.tasks:,} tasks, {share.solutions:,} solutions")
    print(f"{seconds:.2f} s, with start-up")
    total = sum(share.solutions for share in shares)
    print(f"Q({n})={total}")
    if total != KNOWN_COUNTS.get(n, total):
        sys.exit(f"that is wrong: Q({n}) is {KNOWN_COUNTS[n]}")


if __name__ == "__main__":
    try:
        main()
    except cl.NoDeviceError as error:
        sys.exit(str(error))
