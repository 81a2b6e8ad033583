"""The numbers that some drivers get wrong, and that generated kernels correct."""

import numpy as np
import pytest
from array_helpers import check

import clwrap as cl
import clwrap.array as xp
from clwrap._driver.quirks import Quirks
from clwrap.array._planning import programs

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.fixture
def inexact_reciprocal(device, monkeypatch):
    """Stands in for a device whose reciprocal is 2 ULPs off, as OpenCL allows."""
    monkeypatch.setattr(Quirks, "divides_by_reciprocal", lambda *_: True)
    prelude = programs.prelude_for([device])
    assert prelude.count("= 1 / y,") == 1
    spoiled = prelude.replace("= 1 / y,", "= as_float(as_int(1 / y) + (isnormal(y) ? 2 : 0)),")
    monkeypatch.setattr(programs, "prelude_for", lambda devices: spoiled)
    with cl.Context(device) as context, xp.default_device(cl.CommandQueue(context)):
        yield


def test_division_survives_an_inexact_reciprocal(inexact_reciprocal):
    rng = np.random.default_rng(0)
    hard = [0, -0.0, 1, 3, 6, 1.2e-38, -3e38, 3.4e38, np.inf, np.nan]
    a, b = (np.ravel(each) for each in np.meshgrid(hard, hard))
    a, b = (np.float32([*each, *np.exp(rng.uniform(-40, 40, 5000))]) for each in (a, b))
    expected = np.float64(a) / b
    is_normal = ~(abs(expected) < 1.2e-38) | (expected == 0)  # a device may flush the rest
    a, b = a[is_normal], b[is_normal]
    check(xp.asarray(a) / xp.asarray(b), a / b)

    def divide_all(whole, n):
        z, multiple = whole * (1 + 2j), whole * n
        return [whole / whole, multiple / n, multiple // n, multiple % n, z / z, z * n / n]

    whole, n = np.float32(rng.integers(1, 2000, (2, 3000)))
    got = xp.fuse(divide_all)(xp.asarray(whole), xp.asarray(n))
    ones, z = np.ones_like(n), np.complex64(whole * (1 + 2j))
    check(got, [ones, whole, whole, 0 * n, np.complex64(ones), z])
    check(xp.reciprocal(xp.asarray(n)), 1 / n)
    check(xp.mean(xp.asarray(np.tile(n, (7, 1))), axis=0), n)


@pytest.mark.parametrize("dtype", ["int8", "int32", "uint32"])
def test_widened_integers_keep_their_sign(dtype):
    def widen_all(module, x, longs):
        wide = x.astype("int64")
        signs = [wide < 0, wide >= -1, x < longs, module.sign(wide), abs(wide)]
        signs.append(module.sign(x.astype("uint64").astype("int64")))
        chosen = [module.where(wide > 0, x, longs), module.maximum(x, longs)]
        return [*signs, *chosen, x // longs, longs // x, x % longs, wide >> 70, x < abs(wide)]

    a, b = np.array([-1, -2, 1, -100, 7]).astype(dtype), np.array([3, -3, -1, 7, 2], "int64")
    check(xp.fuse(widen_all)(xp, xp.asarray(a), xp.asarray(b)), widen_all(np, a, b))
    check(xp.asarray(a) < xp.asarray([5], dtype=xp.uint64), a < 5)


def test_negative_int32_indices(either_style):
    x, indices = xp.arange(5, dtype=xp.int32), xp.asarray([-1, -2, 1], dtype=xp.int32)
    check([x[indices], xp.take_along_axis(x, indices)], [np.int32([4, 3, 1])] * 2)
    x[indices] = 9
    check(x, np.int32([0, 9, 2, 9, 9]))
    with pytest.raises(IndexError, match="-6"):
        x[indices * 3]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_multiples_of_a_tiny_number_leave_no_remainder(device, dtype):
    config = device.single_fp_config if dtype == "float32" else device.double_fp_config
    if cl.FloatConfig.DENORM not in config:
        pytest.skip("the device has no subnormal numbers of this dtype")
    rng, limits = np.random.default_rng(0), np.finfo(dtype)
    units = rng.integers(1, 2 ** (limits.nmant + 3), 2000) * rng.choice([-1, 1], 2000)
    b = units.astype(dtype) * limits.smallest_subnormal
    a = b * rng.choice([-4, -1, 1, 2], 2000).astype(dtype)
    x, y = xp.asarray(a), xp.asarray(b)
    check([xp.fmod(x, y), x % y, x // y], [np.fmod(a, b), a % b, a // b])


def test_tanh_reaches_one(device):
    # With AVX-512, Intel's CPU driver is 1 ULP short below 10, as NumPy is.
    least = 10 if device.platform.name == "Intel(R) OpenCL" else 9.1
    a = np.float32([least, -10, 1e30, np.inf, -np.inf])
    check(xp.tanh(xp.asarray(a)), np.sign(a))
    check(xp.tanh(xp.asarray(a, dtype=xp.complex64)), np.complex64(np.sign(a)))
