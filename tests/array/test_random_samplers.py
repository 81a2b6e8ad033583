"""The distributions, against SciPy's. Every draw is seeded."""

import collections
import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from array_helpers import check, need, on_device
from costs import commands

import clwrap.array as xp

stats = pytest.importorskip("scipy.stats")

LEAST_P_VALUE = 1e-5


@pytest.fixture(params=[20_000, pytest.param(500_000, marks=pytest.mark.slow)])
def count(request):
    return request.param


@pytest.fixture
def rng():
    return xp.random.default_rng(11)


def assert_fits(counts, probabilities):
    expected = np.asarray(probabilities, float) * np.sum(counts)
    assert not np.asarray(counts)[expected == 0].any()
    kept = expected > 0
    assert stats.chisquare(np.asarray(counts)[kept], expected[kept]).pvalue > LEAST_P_VALUE


def assert_follows(values, cdf):
    """The bins end at some of the values, and reach far into both tails."""
    shares = [0.001, *np.linspace(0.01, 0.99, 50), 0.999]
    ends = np.unique(np.quantile(values, shares, method="lower"))
    counts = np.bincount(np.searchsorted(ends, values), minlength=ends.size + 1)
    assert_fits(counts, np.diff([0, *cdf(ends), 1]))


def assert_is_normal_count(values, mean, variance):
    """For counts so large that they are normal, and that SciPy's functions cannot take."""
    whole = int(mean)
    assert_follows(values - whole, stats.norm(float(mean - whole) - 0.5, math.sqrt(variance)).cdf)
    assert_fits(np.bincount(values % 64), [1 / 64] * 64)  # a float would lose the last digits


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_exponentials(rng, count, dtype):
    need(dtype)
    values = rng.exponential(2.5, count, dtype=dtype)
    assert values.dtype == dtype
    assert_follows(values.read(), stats.expon(scale=2.5).cdf)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_gammas(rng, count, dtype):
    need(dtype)
    shapes = [0.125, 0.75, 1, 1.5, 40, 2**20]
    values = rng.gamma(shapes, 2, (count, len(shapes)), dtype=dtype).read()
    for shape, column in zip(shapes, values.T, strict=True):
        assert_follows(column, stats.gamma(shape, scale=2).cdf)


@pytest.mark.parametrize(("dtype", "shape"), [("float32", 2.0**40), ("float64", 2.0**98)])
def test_a_huge_gamma_is_normal_up_to_its_rounding(rng, count, dtype, shape):
    need(dtype)
    values = rng.standard_gamma(shape, count, dtype).read()
    normal = stats.norm(scale=math.sqrt(shape))
    assert_follows(values, lambda x: normal.cdf(x.astype(float) - shape + np.spacing(x) / 2))


@pytest.mark.parametrize("shape", [1e-2, 1e-4])
def test_a_tiny_gamma_is_mostly_zero_and_has_its_tail(rng, count, shape):
    ends = [1e-30, 1e-10, 0.01]
    found = np.searchsorted(ends, rng.standard_gamma(shape, 5 * count, xp.float32).read())
    assert_fits(np.bincount(found, minlength=4), np.diff([0, *stats.gamma(shape).cdf(ends), 1]))


@pytest.mark.parametrize("lam", [0.002, 1, 9.99, 10, 10.99, 37.3, 1000.5, 3e5])
def test_poisson_counts(rng, count, lam):
    assert_follows(rng.poisson(lam, count).read(), stats.poisson(lam).cdf)


@pytest.mark.parametrize("lam", [1e12 + 0.5, 1.2345e16, 9.2e18])
def test_huge_poisson_counts(rng, count, lam):
    assert_is_normal_count(rng.poisson(lam, count).read(), Fraction(lam), lam)


@pytest.mark.parametrize(
    ("n", "p"),
    [
        *[(1, 0.3), (7, 0.5), (19, 0.5), (20, 0.5), (25, 0.55), (100, 0.93), (1000, 0.0107)],
        *[(10**6, 0.3), (10**12, 2e-12), (10**12, 3e-11), (10**12, 1 - 3e-11)],
    ],
)
def test_binomial_counts(rng, count, n, p):
    values = rng.binomial(n, p, count).read()
    rarer, chance = (values, p) if p <= 0.5 else (n - values, 1 - p)
    exact = stats.binom(n, chance) if n < 10**9 else stats.poisson(n * chance)
    assert_follows(rarer, exact.cdf)


@pytest.mark.parametrize(("n", "p"), [(10**12, 0.3), (10**18 + 1, 1 - 1e-9), (2**63 - 1, 0.5)])
def test_huge_binomial_counts(rng, count, n, p):
    values = rng.binomial([n], [p], count).read()
    assert_is_normal_count(values, n * Fraction(p), n * p * (1 - p))


def test_the_ends_of_the_parameters_ranges(rng):
    check(rng.poisson([0, -0.0, 1e-300, 5e-324]), np.zeros(4, np.int64))
    check(rng.binomial([[0], [2**62]], [0, 1e-300, 1]), np.array([[0, 0, 0], [0, 0, 2**62]]))
    check(rng.exponential([0, np.inf, np.nan]), np.array([0, np.inf, np.nan]))
    gammas = rng.gamma([0, 1e-30, np.inf, np.nan, 1], [1, 1, 1, 1, np.nan]).read()
    np.testing.assert_array_equal(gammas, [0, 0, np.inf, np.nan, np.nan])
    assert float(rng.standard_gamma(3e38, dtype=xp.float32)) == np.float32(3e38)


@pytest.mark.parametrize(
    "call",
    [
        "poisson(array([3, 700], 'int32'), (4, 2))",
        "poisson(array([[0.5, 1], [2e9, 30]], 'float32').T)",
        "binomial(array([[5], [900]], 'int32'), array([0.25, 0.875], 'float32'))",
        "gamma(array([0.5, 30], 'float32'), array([[1], [2]], 'float32'))",
        "exponential(array([], 'float32'), (3, 0))",
    ],
)
def test_parameters_broadcast_from_the_host_or_the_device(call):
    expected = eval(f"rng.{call}", {"rng": np.random.default_rng(1), "array": np.array})
    on_host, on_queue = (
        eval(f"rng.{call}", {"rng": xp.random.default_rng(1), "array": array})
        for array in (np.array, lambda values, dtype: xp.asarray(values, dtype=dtype))
    )
    assert (on_host.shape, on_host.dtype) == (expected.shape, on_device(expected.dtype))
    check(on_queue, on_host.read())


@pytest.mark.slow
@pytest.mark.parametrize(
    "call",
    [
        "default_rng(1).uniform(array([0, 1]), 5)",
        "default_rng(1).normal(array([0, 1]), array([2, 3]))",
        "default_rng(1).integers(array([-3, 1]), array([[5], [2**63 - 1]]))",
        "default_rng(1).integers(array([False, True]), 2**64, dtype='uint64')",
        "RandomState(1).uniform(array([9, 1]), 5)",
    ],
)
def test_parameters_on_the_host_are_checked_without_a_wait(call):
    with commands() as names:
        on_host = eval(f"random.{call}", {"random": xp.random, "array": np.array})
    assert "read" not in names
    check(eval(f"random.{call}", {"random": xp.random, "array": xp.asarray}), on_host.read())


def test_float16_parameters_are_not_computed_in_float16():
    ends = np.float16([[-60000], [60000]])
    got, expected = (xp.random.default_rng(1).uniform(*x) for x in (ends, ends.astype("f4")))
    check(got, expected.read())


def test_out_is_filled():
    first, second = xp.random.default_rng(1), xp.random.default_rng(1)
    out = xp.zeros((2, 3), dtype=xp.float32).T
    assert first.standard_gamma([1, 2], out=out) is out
    check(out, second.standard_gamma([1, 2], (3, 2), xp.float32).read())
    assert first.standard_exponential(method="inv", out=out) is out
    check(out, second.standard_exponential((3, 2), xp.float32).read())


@pytest.mark.parametrize(
    "call",
    """
    poisson(-1); poisson(nan); poisson([1, nan]); poisson(inf); poisson(9.3e18); poisson(1j)
    poisson([1, 2], 3); poisson([1, 2], ()); poisson(np.asarray([1, -1], dtype='int32'))
    uniform([0, 9], 5); normal(0, [1, -1]); integers([1, 5], 5); integers([1, 300], dtype='u1')
    exponential(-1); gamma(-1); gamma(1, [1, -1]); standard_gamma(1, dtype='float16')
    standard_exponential(dtype='float16'); random(dtype='float16'); standard_gamma(1, dtype=int)
    standard_gamma(1, 2, 'float32', np.zeros(3, dtype='float32'))
    binomial(-1, 0.5); binomial(3, 1.1); binomial(3, nan); binomial(2**63, 0.5)
    binomial(np.asarray([2.5]), 0.5); binomial(3, np.asarray([nan], dtype='float32'))
    choice(0); choice([]); choice(3.0); choice(3, -1); choice(3, 4, False); choice([1], axis=1)
    choice(3, p=[0.5, 0.5]); choice(2, p=[0.5, 0.6]); choice(2, p=[1.5, -0.5])
    choice(2, p=[1, nan]); choice(2, p=[[0.5, 0.5]]); choice(3, 2, False, [1.0, 0, 0])
    shuffle((1, 2)); shuffle(3); shuffle(np.zeros(())); shuffle([1, 2], 1); shuffle(np.zeros(2), 1)
    shuffle(np.broadcast_to(np.zeros(1), (3,))); spawn(10**12)
    """.strip()
    .replace("\n    ", "; ")
    .split("; "),
)
def test_what_numpy_refuses_is_refused(call):
    def run(module):
        names = {"np": module, "nan": np.nan, "inf": np.inf}
        eval(f"np.random.default_rng(0).{call}", names)

    with pytest.raises(
        (ValueError, TypeError, IndexError, OverflowError, NotImplementedError)
    ) as expected:
        run(np)
    with pytest.raises(expected.type):
        run(xp)


def test_choice_follows_p(rng, count):
    p = [0, 0.1, 0.6, 0, 0.3, 0]
    assert_fits(np.bincount(rng.choice(6, count, p=p).read(), minlength=6), p)
    assert_fits(np.bincount(rng.choice([5, 6, 7], count).read() - 5), [1 / 3] * 3)


def test_small_probabilities_behind_a_large_one_keep_their_share(rng):
    p = np.float32([0.998, *[2e-8] * 100_000])  # each is under half a step of the running sum
    found = rng.choice(p.size, 200_000, p=p).read()
    assert_fits(np.bincount(np.where(found, 1 + found % 5, 0)), [0.998, *[0.0004] * 5])


@pytest.mark.parametrize("p", [None, [0.5, 0.3, 0, 0.2]])
def test_a_sample_without_replacement_is_one_draw_after_another(rng, p):
    found = collections.Counter(tuple(rng.choice(4, 2, False, p).tolist()) for _ in range(300))
    pairs, p = list(itertools.permutations(range(4), 2)), p or [0.25] * 4
    assert found.keys() <= set(pairs)
    assert_fits([found[each] for each in pairs], [p[a] * p[b] / (1 - p[a]) for a, b in pairs])


@pytest.mark.parametrize("population", [16_000, 2**62])
def test_a_small_sample_of_a_large_population(rng, population):
    found = rng.choice(population, 2000, replace=False, shuffle=False).read()
    assert np.unique(found).size == 2000
    for half in (found[:1000], found[1000:]):
        assert_fits(np.bincount(half // (population // 8)), [1 / 8] * 8)


@pytest.mark.parametrize(
    "arguments",
    [
        *["a", "a, (4, 5), axis=1", "a, (1, 2), False, axis=-1", "a, 0", "a[0], ()", "[], 0"],
        *["0, (2, 0)", "a[0, 2]", "3, None, False, [0.5, 0.25, 0.25]", "a, p=[0.5, 0.5]"],
    ],
)
def test_choice_has_numpys_shapes(rng, arguments):
    a = np.arange(6, dtype=np.int32).reshape(2, 3)
    expected = np.asarray(
        eval(f"rng.choice({arguments})", {"rng": np.random.default_rng(0), "a": a})
    )
    got = eval(f"rng.choice({arguments})", {"rng": rng, "a": xp.asarray(a)})
    assert (got.shape, got.dtype) == (expected.shape, on_device(expected.dtype))
    assert np.isin(got.read(), a).all()


def test_shuffle_works_in_place_on_views_lists_and_other_queues(device):
    order = xp.random.default_rng(3).permutation(10).read()
    data = np.arange(60, dtype=np.int32).reshape(3, 20)
    x, items = xp.asarray(data, device=device), list("abcdefghij")
    assert xp.random.default_rng(3).shuffle(x[1:, ::2], axis=1) is None
    data[1:, ::2] = data[1:, ::2][:, order]
    check(x, data)
    xp.random.default_rng(3).shuffle(items)
    assert items == ["abcdefghij"[i] for i in order]
