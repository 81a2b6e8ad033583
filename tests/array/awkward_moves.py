"""Joins, gathers, scatters and rolls for a simulator to watch. The argument is cpu or gpu."""

import sys

import numpy as np
from array_helpers import check, numbers, pair, use_kernels_for

import clwrap as cl
import clwrap.array as xp
from clwrap.array._core.pool import MemoryPool

# A block is then no longer than its array, so that the simulator sees any overrun.
MemoryPool.size_class = lambda self, nbytes: max(nbytes, 1)
use_kernels_for(sys.argv[1], xp.empty(0).device)


def pieces(shapes, dtype):
    return zip(*[pair(shape, dtype, seed) for seed, shape in enumerate(shapes)], strict=True)


def indices(shape, length):
    """They repeat, and reach both ends of the axis."""
    picked = np.random.default_rng(0).integers(-length, length, shape)
    picked.flat[[0, 1, -2, -1]] = -length, length - 1, 0, -1
    return picked, xp.asarray(picked)


def joins():
    for dtype in ("int8", "int16", "int32", "int64", "complex128"):
        a, x = pieces([(3, 1), (3, 0), (3, 1367), (3, 5)], dtype)
        check(xp.concat(x, axis=1), np.concatenate(a, axis=1))
    # These take two launches, and the long piece takes several rounds.
    a, x = pieces([*range(58), 5003, 0], "int16")
    check(xp.concat([each[1:] for each in x]), np.concatenate([each[1:] for each in a]))
    a, x = pieces([(7, 3)] * 9, "int16")
    check(xp.stack(x, axis=2), np.stack(a, axis=2))


def gathers(shape):
    a, x = pair(shape)
    (i, rows), (j, columns) = indices(131, shape[0]), indices(131, shape[1])
    check(x[::-1][rows], a[::-1][i])
    check(x[:, columns], a[:, j])
    check(x[::-1, ::-1][rows, columns], a[::-1, ::-1][i, j])
    i, rows = indices((5, shape[1]), shape[0])
    check(xp.take_along_axis(x, rows, axis=0), np.take_along_axis(a, i, 0))


def scatters(shape, picked):
    a, x = pair(shape)
    (i, rows), (b, y) = indices(picked, shape[0]), pair((*picked, *shape[1:]), seed=1)
    a[::-1][i], x[::-1][rows] = b, y
    check(x, a)
    for name in ("subtract", "bitwise_xor"):  # in any order, and in order
        getattr(np, name).at(a, i, b)
        getattr(xp, name).at(x, rows, y)
    check(x, a)
    a[i], x[rows] = 7, 7  # this needs no claims
    check(x, a)


def masks():
    a, x = pair((131, 127))
    values = numbers(int((a > 0).sum()))
    a[a > 0], x[x > 0] = values, xp.asarray(values)
    check(x, a)


def rolls(shape):
    a, x = pair(shape)
    check(xp.roll(x, 5), np.roll(a, 5))
    check(xp.roll(x[::-1].T, (1, -1), axis=(0, 1)), np.roll(a[::-1].T, (1, -1), axis=(0, 1)))
    neighbours = xp.fuse(lambda x: xp.roll(x, 1, axis=0) + xp.roll(x, -1, axis=1))
    check(neighbours(x), np.roll(a, 1, axis=0) + np.roll(a, -1, axis=1))


with cl.trace() as trace:
    joins()
    masks()
    for shape in [(1, 1), (3, 257), (131, 127)]:
        gathers(shape)
        rolls(shape)
    scatters((257,), (1031,))  # every slot fetches its value
    scatters((131, 127), (133,))
    scatters((4099,), (259,))  # too few indices for that
    scatters((1031, 3), (7, 5))

names = {command.name for command in trace.commands}
expected = ["concat_8_bits", "concat_128_bits", "gather", "roll", "bitwise_xor_at", "expand"]
expected += ["scatter_clear", "scatter_claim", "scatter_fetch", "scatter_int32"]
for start in expected:
    assert any(name.startswith(start) for name in names), (start, names)
