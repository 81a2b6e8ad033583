"""Sizes, counts and axes: each can be a 0-d array, and an absurd one is refused at once."""

import numpy as np
import pytest
from array_helpers import check

import clwrap.array as xp

CALLS = """
    xp.arange(n); xp.arange(0, 5, n); xp.linspace(0, 1, n); xp.zeros(n); xp.ones((n, n))
    xp.eye(n, n, k=n); xp.tril(x, k=n); xp.triu(x, k=n); xp.reshape(x, (n, -1)); x.reshape(n, -1)
    xp.broadcast_to(x, (n, 2, 2)); xp.tile(x, n); xp.tile(x, (n, 2)); xp.repeat(x, n)
    xp.repeat(x, [n, n], axis=n); xp.roll(x, n); xp.roll(x, (n, n), axis=(0, n))
    xp.roll(x, 1, axis=n); xp.diff(x, n, axis=n); xp.concat([x, x], axis=n)
    xp.stack([x, x], axis=n); xp.unstack(x, axis=n)[0]; xp.expand_dims(x, n); xp.flip(x, axis=n)
    xp.squeeze(x[:, :1], n); xp.moveaxis(x, n, 0); xp.permute_dims(x, (n, 0)); xp.sum(x, axis=n)
    xp.max(x, axis=(n,)); xp.argmax(x, axis=n); xp.cumulative_sum(x, axis=n); xp.sort(x, axis=n)
    xp.take(x, x[0], axis=n); xp.take_along_axis(x, x % 2, axis=n); xp.vecdot(x, x, axis=n)
    xp.tensordot(x, x, axes=n); xp.tensordot(x, x, axes=([n], n)); x[n:]
    rng(n).random(2); rng([n, 2]).random(2); rng(0).random(n); rng(0).normal(size=(n, 2))
    rng(0).integers(n, size=n); rng(0).permutation(n); rng(0).permutation(x, n)"""
CALLS = [call.strip() for line in CALLS.strip().splitlines() for call in line.split(";")]


@pytest.mark.slow
def test_a_0d_array_is_an_integer():
    names = {"xp": xp, "rng": xp.random.default_rng, "x": xp.asarray([[0, 1], [3, 2]])}
    for call in CALLS:
        expected = eval(call, {**names, "n": 1}).read()
        for n in (xp.asarray(1), np.asarray(1)):
            check(eval(call, {**names, "n": n}), expected, message=call)


@pytest.mark.slow
def test_an_absurd_integer_is_refused_or_harmless(run_python):
    run_python(f"""
        import clwrap as cl, clwrap.array as xp
        rng, x = xp.random.default_rng, xp.asarray([[0, 1], [3, 2]])
        for call in {CALLS}:
            for n in (2**40, 2**62, 2**64 + 1, -(2**62)):
                try:
                    assert eval(call).size <= 4 or "broadcast_to" in call, (call, n)
                except (ValueError, OverflowError, MemoryError, cl.Error):
                    pass
    """)


def test_a_count_on_the_device_serves_a_generator():
    count = xp.count_nonzero(xp.asarray([1, 0, 1, 1]))
    expected = xp.random.default_rng(3).permutation(3).read()
    check(xp.random.default_rng(count).permutation(count), expected)


@pytest.mark.parametrize("counts", [np.int64([2**62] * 4), np.uint64([2, 2**64 - 1, 0, 0])])
def test_counts_of_repeat_do_not_wrap_around(counts):
    with pytest.raises(OverflowError, match="repeats add up"):
        xp.repeat(xp.arange(4), xp.asarray(counts))


def test_tensordot_counts_axes_before_it_lists_them():
    x = xp.arange(2)
    for axes in (10**12, (range(10**12), range(10**12))):
        with pytest.raises(ValueError, match="1000000000000"):
            xp.tensordot(x, x, axes=axes)
