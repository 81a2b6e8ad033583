"""Random numbers: Philox's known answers, and the distributions."""

import math

import numpy as np
import pytest
from array_helpers import check, need

import clwrap.array as xp

WORD = 2**32 - 1


def philox(counter, key):
    (a, b, c, d), (first, second) = counter, key
    for _ in range(10):
        low, high = 0xD2511F53 * a, 0xCD9E8D57 * c
        a, b, c, d = high >> 32 ^ b ^ first, high & WORD, low >> 32 ^ d ^ second, low & WORD
        first, second = first + 0x9E3779B9 & WORD, second + 0xBB67AE85 & WORD
    return [a, b, c, d]


def words(text):
    return [int(word, 16) for word in text.split()]


@pytest.mark.parametrize(
    ("counter", "key", "answer"),
    [  # from the known-answer tests of Random123, by D. E. Shaw Research
        ("0 0 0 0", "0 0", "6627e8d5 e169c58d bc57ac4c 9b00dbd8"),
        ("ffffffff " * 4, "ffffffff " * 2, "408f276d 41c83b0e a20bc7c6 6d5451fd"),
        (
            "243f6a88 85a308d3 13198a2e 03707344",
            "a4093822 299f31d0",
            "d16cfe09 94fdcceb 5001e420 24126ea1",
        ),
    ],
)
def test_a_seed_gives_the_bits_of_philox(counter, key, answer):
    key = words(key)
    assert philox(words(counter), key) == words(answer)
    rng, bits = xp.random.default_rng(key[0] | key[1] << 32), []
    for block in range(5):
        bits += philox([block, 0, 0, 0], key)
    expected = ((np.array(bits) >> 8) / 2**24).astype(np.float32)
    check(rng.random(7, xp.float32), expected[:7])
    check(rng.random((2, 6), xp.float32), expected[8:].reshape(2, 6))


def assert_even(counts):
    """Pearson's test, at five standard deviations."""
    statistic = ((counts - counts.mean()) ** 2 / counts.mean()).sum()
    assert abs(statistic - (counts.size - 1)) < 5 * math.sqrt(2 * counts.size)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_floats_have_their_distribution_and_neighbours_are_independent(dtype):
    need(dtype)
    rng = xp.random.default_rng(1)
    normal = rng.standard_normal(50_000, dtype).read()
    for values in (
        rng.random(50_000, dtype).read(),
        (1 + np.vectorize(math.erf)(normal / 2**0.5)) / 2,
    ):
        assert values.min() >= 0 and values.max() < 1
        assert_even(np.histogram(values, 200, (0, 1))[0])
        assert_even(np.histogram2d(values[::2], values[1::2], 15, [(0, 1)] * 2)[0])


def test_parameters_shift_and_stretch():
    draws = [xp.random.default_rng(2) for _ in range(4)]
    check(draws[0].uniform(-1, 3, 9), draws[1].random(9).read() * 4 - 1)
    expected = draws[2].standard_normal((4, 2)).read() * 3 + [0, 100]
    check(draws[3].normal([0, 100], 3, (4, 2)), expected, ulps=4)


def test_integers_are_unbiased():
    rng = xp.random.default_rng(3)
    assert_even(np.bincount(rng.integers(-3, 4, 20_000, endpoint=True).read() + 3, minlength=8))
    # With this range, a remainder favours the lowest third, and a product every third number.
    values = rng.integers(3 << 62, size=20_000, dtype=xp.uint64).read()
    assert_even(np.bincount((values >> np.uint64(62)).astype(int)))
    assert_even(np.bincount((values % np.uint64(3)).astype(int)))


def test_permutations_are_equally_likely():
    rng = xp.random.default_rng(4)
    orders = np.array([rng.permutation(3).read() for _ in range(300)])
    found, counts = np.unique(orders, axis=0, return_counts=True)
    assert len(found) == 6 and (np.sort(found) == [0, 1, 2]).all()
    assert_even(counts)
    assert sorted(rng.permutation([[1, 2], [3, 4], [5, 6]]).tolist()) == [[1, 2], [3, 4], [5, 6]]


@pytest.mark.parametrize(
    "call", ["integers(5, 5)", "integers(300, dtype='uint8')", "normal(0, -1)", "uniform(1, 0)"]
)
def test_impossible_parameters_raise(call):
    with pytest.raises(ValueError, match=r"low|bounds|scale"):
        eval(f"xp.random.default_rng(0).{call}", {"xp": xp})


def test_uniform_and_normal_take_a_dtype():
    draws = [xp.random.default_rng(np.random.SeedSequence(2)) for _ in range(2)]
    check(draws[0].uniform(0, 2, 9, dtype=xp.float32), 2 * draws[1].random(9, xp.float32).read())
    expected = 2 * draws[1].standard_normal(9, xp.float32).read()
    check(draws[0].normal(0, 2, 9, dtype=xp.float32), expected)


def test_a_generator_stays_on_its_queue(queue, device):
    rng = xp.random.default_rng(1)
    assert xp.random.default_rng(rng, queue) is rng
    with pytest.raises(ValueError, match="another queue"):
        xp.random.default_rng(rng, device)


def test_uniform_never_reaches_high():
    rng = xp.random.default_rng(1)
    values = rng.uniform(2**22, [2**22 + 1, 2**22], (1000, 2), dtype=xp.float32).read()
    assert set(values[:, 0]) == {2**22, 2**22 + 0.5} and set(values[:, 1]) == {2**22}
    with pytest.raises(ValueError, match="finite in float32"):
        rng.uniform(-3e38, 3e38, dtype=xp.float32)
