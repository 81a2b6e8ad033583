"""float16 is stored as halves and computed as floats. test_accuracy.py has its functions."""

import numpy as np
import pytest
from array_helpers import check, need, pair

import clwrap.array as xp

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_cast_rounds_once_to_the_nearest(dtype):
    need(dtype)
    halves = np.arange(0x7C01, dtype=np.uint16).view(np.float16).astype(dtype)
    ties = np.append((halves[:-2] + halves[1:-1]) / 2, np.array(65520, dtype))
    a = np.stack([ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf), -ties])
    check(xp.asarray(a).astype(xp.float16), a.astype(np.float16))


def test_fusing_rounds_each_step():
    a = np.float32([0.1, 2049, 1e5])

    def steps(x):
        return x.astype(np.float16).astype(np.float32), (x.astype(np.float16) + 2048.0) - 2048.0

    check(xp.fuse(steps)(xp.asarray(a)), steps(a))


def test_a_python_number_becomes_a_half():
    x = xp.full(2, 0.1, xp.float16)
    check([x == 0.1, x * 1e5], [np.ones(2, bool), np.float16([np.inf] * 2)])


def test_totals_are_floats(either_style):
    x = xp.ones((30_000, 2), xp.float16)
    check([x.sum(0), x.cumsum(0)[-1], x.T @ x], [np.full(s, 30_000, "f2") for s in (2, 2, (2, 2))])
    check([(x * 100).mean(), (x * 100).sum()], [np.float16(100), np.float16(np.inf)])


@pytest.mark.slow
def test_large_arrays_move_and_sort(either_style):
    a, x = pair((153, 185), "float16", most=2000)
    check([x.T.copy(), x[x > 0], x.argmax(1)], [a.T, a[a > 0], a.argmax(1)])
    check(xp.sort(x, None), np.sort(a, None))


def test_users_operations_compute_in_floats():
    a, x = pair(9, "float16")
    double = xp.ElementwiseKernel("T x, half *table", "T y", "y = x + vload_half(i, table);")
    total = xp.ReductionKernel("T x", "T", map="x", combine="a + b", identity="0")
    check([double(x, x), total(x)], [a * 2, a.sum()])
