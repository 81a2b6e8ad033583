"""The manual's error bounds, over many lengths. Nearly every length costs a build."""

import numpy as np
import pytest
from array_helpers import need
from fourier_helpers import check_transform, error_bound, noise, relative_error

import clwrap.array as xp

pytestmark = pytest.mark.slow

RANDOM_LENGTHS = np.round(2 ** np.random.default_rng(0).uniform(8.3, 22, 100)).astype(int).tolist()
# Few of those have only small factors.
CHOSEN_LENGTHS = [1000, 2310, 4096, 8192, 31**3, 3**11, 65537, 10**6, 2**22 - 3, 2**22]
CHOSEN_LENGTHS += [2 * 3**9, 37 * 1024, 2 * 67 * 127, 37 * 41 * 43 * 47]


def check_length(name, n, dtype):
    """With enough rows for the error to be its mean, and for a group to be left part full."""
    rows = max(3000 // n, 1)
    data = noise((rows, n // 2 + 1 if name == "irfft" else n), dtype, seed=n)
    got = check_transform(name, data, n=n, bound=error_bound(dtype, n))
    if name == "rfft" and n % 2 == 0:
        assert not got.read()[:, [0, -1]].imag.any()


@pytest.mark.parametrize("first", range(1, 301, 20))
def test_every_length_to_300(first):
    for n in range(first, first + 20):
        check_length("fft", n, "complex64")


@pytest.mark.parametrize("first", range(1, 301, 20))
def test_real_transforms_to_300(first):
    for n in range(first, first + 20, 3):
        check_length("rfft", n, "float32")
        check_length("irfft", n, "complex64")


@pytest.mark.parametrize("n", RANDOM_LENGTHS)
def test_a_random_length(n):
    check_length("fft", n, "complex64")


@pytest.mark.parametrize("n", CHOSEN_LENGTHS)
def test_a_chosen_length(either_style, n):
    check_length("ifft", n, "complex64")
    check_length("rfft", n, "float32")
    check_length("irfft", n, "complex64")


@pytest.mark.parametrize("n", [7, 74, 360, 1009, 4096, 20014, 10**6])
def test_double_precision(either_style, n):
    need("float64")
    check_length("fft", n, "complex128")
    check_length("rfft", n, "float64")
    check_length("irfft", n, "complex128")


@pytest.mark.parametrize("n", [1080, 5000, 4099])
def test_long_columns(either_style, n):
    check_transform("fft", noise((n, 19)), axis=0, bound=error_bound("float32", n))
    check_transform("rfft", noise((2, 2 * n, 3), "float32"), axis=1)
    check_transform("irfft", noise((2, n + 1, 3)), axis=1)


def test_a_pure_tone_has_one_frequency():
    n, frequency = 3 * 2**18, 123_457
    tone = np.exp(2j * np.pi * (np.arange(n) * frequency % n) / n).astype(np.complex64)
    expected = n * (np.arange(n) == frequency)
    assert relative_error(xp.fft.fft(xp.asarray(tone)), expected) < 3e-7
