"""A user's script with arrays, for strict mypy. Each `type: ignore` is a mistake it must find."""

from typing import Any, assert_type

from numpy.typing import NDArray

import clwrap as cl
import clwrap.array as xp


@xp.fuse
def average(u: xp.Array, weight: float) -> xp.Array:
    return weight * (u[2:, 1:-1] + u[:-2, 1:-1])


def main(queue: cl.CommandQueue, kernel: cl.Kernel) -> None:
    with xp.default_device(queue):
        u = xp.zeros([8, 8], dtype=xp.float32)
    u[1:-1, 1:-1] = average(u, 0.5)
    u += 1
    kernel(u.device, u.size, u, 2.5)
    assert_type(xp.sin(u) @ u.T - 2 * u.sum(axis=0), xp.Array)
    assert_type(xp.where((u > 0) & (u != 3), u, 0), xp.Array)
    assert_type(xp.unique_counts(u).counts, xp.Array)
    assert_type(xp.special.erf(xp.random.default_rng(0).normal(size=3)), xp.Array)
    assert_type(u.read(), NDArray[Any])
    assert_type(u.buffer, cl.Buffer)
    average(u, "half")  # type: ignore[arg-type]
    assert_type(u.ravel().cumsum(0).clip(0, 1), xp.Array)
    assert_type(xp.zeros(3, xp.float32), xp.Array)
    xp.sum(u, dim=0)  # type: ignore[call-arg]
    xp.sqrt([1.0])  # type: ignore[arg-type]
