"""Comparing a transform with NumPy's in double precision."""

import numpy as np

import clwrap.array as xp

SMALL_PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31)


def noise(shape, dtype="complex64", seed=0):
    real, imag = np.random.default_rng(seed).standard_normal((2, *np.atleast_1d(shape)))
    return (real + 1j * imag if np.dtype(dtype).kind == "c" else real).astype(dtype)


def in_doubles(data):
    return data.astype(complex if data.dtype.kind == "c" else float)


def relative_error(got, exact):
    assert got.shape == exact.shape
    return np.linalg.norm((got.read() - exact).ravel()) / (np.linalg.norm(exact.ravel()) or 1)


def error_bound(dtype, length=1):
    """The manual's, for a transform of this length."""
    for prime in SMALL_PRIMES:
        while length % prime == 0:
            length //= prime
    is_single = np.dtype(dtype).char in "fF"
    return (3e-7 if is_single else 8e-16) * (1 if length == 1 else 2)


def check_transform(name, data, x=None, *, bound=None, **options):
    """`x` is the same as `data`, on the device. It must not change."""
    x = xp.asarray(data) if x is None else x
    exact = getattr(np.fft, name)(in_doubles(data), **options)
    got = getattr(xp.fft, name)(x, **options)
    bound = bound or error_bound(got.dtype, 37)
    error = relative_error(got, exact)
    assert error <= bound, f"{name} of {data.shape} {data.dtype}, {options}: {error:.2e}"
    assert got.dtype.kind == exact.dtype.kind
    np.testing.assert_array_equal(x.read(), data)
    return got
