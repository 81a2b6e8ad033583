"""What the arrays' tests share. Each new kernel costs a build, so they use few dtypes."""

import numpy as np
import pytest
from hypothesis import strategies as st

import clwrap.array as xp
from clwrap.array._algorithms.gemm.planner import plan_gemm
from clwrap.array._codegen.operands import Uniform
from clwrap.array._core.stream import stream_of
from clwrap.array._planning.executable import prepare

DTYPES = ["bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
DTYPES += ["float32", "float64", "complex64", "complex128", "float16"]


def use_kernels_for(kind, queue):
    change_limits(queue, is_cpu=kind == "cpu")


def change_limits(queue, **changes):
    stream = stream_of(queue)
    stream.limits = stream.limits._replace(**changes)


def gemm(alpha, a, b, beta, out):
    """Set `out` to `alpha * (a @ b) + beta * out`, as the steps of a factorisation do."""
    stacks = [x if x.ndim == 3 else x[None] for x in (a, b, out)]
    problem = (*[x._layout for x in stacks], bool(beta))
    factors = Uniform(out.dtype, alpha), Uniform(out.dtype, beta)
    prepare(stream_of(out.device), plan_gemm, *problem).run((*stacks, *factors))


def has_doubles():
    return "float64" in xp.__array_namespace_info__().dtypes()


def on_device(dtype):
    """The dtype that the device gives where NumPy gives this one."""
    narrower = {} if has_doubles() else {"float64": "float32", "complex128": "complex64"}
    return np.dtype(narrower.get(np.dtype(dtype).name, dtype))


def need(dtype):
    if on_device(dtype) != dtype:
        pytest.skip("the device lacks doubles")


def numbers(shape, dtype="int32", seed=0, most=50):
    """Whole numbers, so that floats' results are exact in any order."""
    dtype, rng = np.dtype(dtype), np.random.default_rng(seed)
    least, most = {"b": (0, 1), "u": (0, most)}.get(dtype.kind, (-most, most))
    real, imag = rng.integers(least, most + 1, (2, *np.atleast_1d(shape).astype(int)))
    return np.array(real + 1j * imag if dtype.kind == "c" else real, dtype)


def pair(*args, **kwargs):
    data = numbers(*args, **kwargs)
    return data, xp.asarray(data)


def ulps_between(got, exact):
    """Each error, in steps between floats of got's dtype, at a complex number's larger part.

    `exact` may be more precise. A NaN, an infinity or a zero's sign that differs is an infinite
    error.
    """
    info = np.finfo(got.dtype)
    with np.errstate(all="ignore"):
        got, exact = (np.stack([x.real, x.imag]).astype(np.longdouble) for x in (got, exact))
        rounded = exact.astype(info.dtype)
        size = np.where(np.isfinite(rounded), abs(exact), 0).max(axis=0)
        step = np.ldexp(np.longdouble(info.eps), np.frexp(np.maximum(size, info.tiny))[1] - 1)
        errors = abs(got - exact) / step
    errors[np.isnan(errors)] = np.inf
    errors[(got == rounded) | (np.isnan(got) & np.isnan(exact))] = 0
    errors[(got == 0) & (exact == 0) & (np.signbit(got) != np.signbit(exact))] = np.inf
    return errors.max(axis=0)


def check(got, expected, ulps=0, message=""):
    """The same shape, dtype and values, and signs of zero. Floats may be off by `ulps`."""
    if isinstance(expected, tuple | list):
        for each, wanted in zip(got, expected, strict=True):
            check(each, wanted, ulps, message)
        return
    expected = np.asarray(expected)
    assert (got.shape, got.dtype) == (expected.shape, on_device(expected.dtype)), message
    values = got.read()
    if got.dtype.kind not in "fc":
        np.testing.assert_array_equal(values, expected, err_msg=message)
        return
    errors = ulps_between(values.ravel(), expected.ravel())
    if errors.max(initial=0) > ulps:
        worst = errors.argmax()
        raise AssertionError(
            f"{message}: {(errors > ulps).sum()} of {errors.size} are off by over {ulps} ULPs. "
            f"Element {worst} is {values.flat[worst]!r}, not {expected.flat[worst]!r}: "
            f"{errors[worst]:.3g} ULPs"
        )


def shapes(min_dims=0, max_dims=4, least=0):
    return st.lists(st.integers(least, 5), min_size=min_dims, max_size=max_dims).map(tuple)


@st.composite
def views(draw, shape, dtype="int32"):
    """The same view of a NumPy array and of one on the device, with any steps and order of axes."""
    order = draw(st.permutations(range(len(shape))))
    steps = [draw(st.sampled_from([1, 1, -1, 2, -3])) for _ in shape]
    skips = [draw(st.integers(0, 1)) for _ in shape]
    whole = [shape[axis] * abs(steps[axis]) + skips[axis] for axis in order]
    cut = (*(slice(skip, None) for skip in skips), ...)
    stepped = (*(slice(None, None, step) for step in steps), ...)
    back = tuple(np.argsort(order).tolist())
    data, x = pair(whole, dtype, draw(st.integers(0, 9)))
    return data.transpose(back)[cut][stepped], xp.permute_dims(x, back)[cut][stepped]
