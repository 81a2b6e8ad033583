"""Joins of many arrays and rolls take few launches."""

import numpy as np
import pytest
from array_helpers import check, pair
from costs import commands

import clwrap.array as xp


@pytest.mark.parametrize("count", [3, 9, 57, 200])
@pytest.mark.parametrize("axis", [0, 1])
def test_a_concat_of_many_arrays(count, axis):
    lengths = [5000 if k == 1 else k % 4 for k in range(count)]
    shapes = [(3, length) if axis else (length, 3) for length in lengths]
    hosts, arrays = zip(*[pair(shape, seed=k) for k, shape in enumerate(shapes)], strict=True)
    with commands() as names:
        joined = xp.concat(arrays, axis=axis)
    check(joined, np.concatenate(hosts, axis))
    assert len([name for name in names if name.startswith("concat")]) <= 1 + count // 50
    assert len(names) <= 2 + count // 50


@pytest.mark.parametrize(("dtype", "axis"), [("bool", 0), ("int32", 1), ("complex64", -1)])
def test_a_stack_of_many_rows_of_one_array(dtype, axis, either_style):
    a, x = pair((70, 3, 5), dtype)
    check(xp.stack(list(x)[::-1], axis=axis), np.stack(list(a)[::-1], axis))


@pytest.mark.parametrize("axis", [0, 1])
def test_a_concat_of_long_and_short_pieces(axis, either_style):
    shapes = [(length, 3) if axis == 0 else (3, length) for length in (7001, 0, 1, 20_000)]
    a, x = zip(*[pair(shape, "int16") for shape in shapes], strict=True)
    check(xp.concat(x, axis=axis), np.concatenate(a, axis))


def test_pieces_can_be_views_of_other_dtypes_or_pending():
    (a, x), (b, y) = pair((4, 4)), pair((4, 4), "int8")
    check(xp.concat([x, x.T, y, x[::-2]] * 3), np.concatenate([a, a.T, b, a[::-2]] * 3))
    check(xp.fuse(lambda: xp.stack([x + 1, x, x + 2]))(), np.stack([a + 1, a, a + 2]))


@pytest.mark.parametrize(
    ("shift", "axis"),
    [
        (-7, 3),
        (2**40 + 1, 0),
        (0, 1),
        ((1, 2), (2, -2)),
        (1, (1, 3)),
        ((1, 2, 3, 4), (3, 2, 1, 0)),
    ],
    ids=str,
)
def test_a_roll_of_a_view(shift, axis):
    a, x = pair((3, 8, 5, 7))
    for key in (np.s_[::-1, ::2, :, 1:], np.s_[:, :0], np.s_[:1, :, 2:3]):
        check(xp.roll(x[key], shift, axis=axis), np.roll(a[key], shift, axis))


def test_fused_rolls_are_one_kernel(either_style):
    def neighbours(module, grid):
        return sum(module.roll(grid, (i, j), axis=(0, 1)) for i in (-1, 1) for j in (-1, 1))

    a, x = pair((37, 150))
    with commands() as names:
        result = xp.fuse(neighbours)(xp, x)
    check(result, neighbours(np, a))
    assert len(names) == 1


def test_a_fused_roll_can_be_written_to_its_own_source():
    def step(module, line):
        line[...] = module.roll(line, 1, axis=0)
        line += module.roll(line, -3, axis=0)

    a, x = pair(20_000)
    step(np, a)
    xp.fuse(step)(xp, x)
    check(x, a)
