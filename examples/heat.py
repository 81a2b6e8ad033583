"""Steady heat in a plate, by Jacobi iteration: with fused arrays and with a hand-written kernel."""

import argparse
import time
from collections.abc import Callable

import clwrap as cl
import clwrap.array as xp

SOURCE = """
kernel void relax(global const float *u, global float *next, int side) {
    int column = get_global_id(0) + 1, row = get_global_id(1) + 1, at = row * side + column;
    next[at] = 0.25f * (u[at + side] + u[at - side] + u[at + 1] + u[at - 1]);
}
"""
STEPS_PER_CHECK = 100  # a check waits for the device

Step = Callable[[xp.Array, xp.Array], object]


@xp.fuse
def relax(u: xp.Array, result: xp.Array) -> None:
    result[1:-1, 1:-1] = 0.25 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2])


@xp.fuse
def largest_change(u: xp.Array, v: xp.Array) -> xp.Array:
    return xp.max(abs(u - v))


def solve(step: Step, queue: cl.CommandQueue, side: int, tolerance: float) -> tuple[xp.Array, int]:
    """The field, and the number of steps until none of it changed by more than the tolerance."""
    u = xp.zeros((side, side), dtype=xp.float32, device=queue)
    u[0, side // 4 : -side // 4] = 1  # two heaters, on edges that are otherwise cold
    u[side // 2 : -side // 8, 0] = 0.6
    v, steps = u.copy(), 0
    while True:
        for _ in range(STEPS_PER_CHECK):
            step(u, v)
            u, v = v, u
        steps += STEPS_PER_CHECK
        if largest_change(u, v) <= tolerance:
            return u, steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", help="a query such as gpu, 0:1 or part of a name")
    parser.add_argument("--side", type=int, default=258, help="points along an edge")
    parser.add_argument("--tolerance", type=float, default=1e-5, help="of the change in a step")
    parser.add_argument("--output", default="heat.png", help="the picture of the field")
    arguments = parser.parse_args()
    side = arguments.side
    if side < 3 or not arguments.tolerance >= 1e-6:
        parser.error("the side must be at least 3, and the tolerance at least 1e-6")

    queue = cl.CommandQueue(cl.Context(cl.select_device(arguments.device)))
    kernel = cl.Program(queue.context, SOURCE).kernels["relax"]
    solvers: dict[str, Step] = {
        "fused arrays": relax,
        "hand-written kernel": lambda u, v: kernel.submit(queue, (side - 2, side - 2), u, v, side),
    }
    fields = []
    for name, step in solvers.items():
        solve(step, queue, side, tolerance=1)  # builds the kernels
        start = time.perf_counter()
        field, steps = solve(step, queue, side, arguments.tolerance)
        print(f"{name}: {steps} steps in {time.perf_counter() - start:.3f} s")
        fields.append(field)
    difference = float(largest_change(*fields))
    print(f"the fields differ by at most {difference:.1e}")
    assert difference < 1e-5

    from matplotlib.figure import Figure

    figure = Figure(layout="constrained")
    figure.colorbar(figure.subplots().imshow(fields[0].read(), cmap="inferno"), label="temperature")
    figure.savefig(arguments.output)
    print(f"wrote {arguments.output}")


if __name__ == "__main__":
    main()
