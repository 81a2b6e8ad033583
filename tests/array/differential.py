"""Running one of numpy_cases in both libraries, and comparing the results."""

import ast
import warnings
import zlib

import numpy as np
import pytest
from array_helpers import check, has_doubles, on_device

import clwrap.array as xp

REFUSALS = (TypeError, ValueError, IndexError, OverflowError, ZeroDivisionError)


class Inputs:
    """The same seeded arrays for either library."""

    def __init__(self, library, dtype, seed):
        self.library, self.dtype, self.rng = library, np.dtype(dtype), np.random.default_rng(seed)

    def view(self, shape, make):
        """Half of them are contiguous. The others have any steps and order of axes."""
        if self.rng.random() < 0.5 or not shape:
            return self.library.asarray(make(shape))
        order, steps = self.rng.permutation(len(shape)), self.rng.choice([1, -1, 2], len(shape))
        whole = self.library.asarray(make([shape[i] * abs(steps[i]) + 1 for i in order]))
        whole = self.library.moveaxis(whole, tuple(range(len(shape))), tuple(order.tolist()))
        return whole[(slice(1, None),) * len(shape)][tuple(slice(None, None, k) for k in steps)]

    def numbers(self, shape, has_fractions=False, has_gaps=False):
        kind = self.dtype.kind
        least, most = {"b": (0, 1), "u": (0, 9)}.get(kind, (-9, 9))
        parts = self.rng.integers(least, most + 1, (2, *shape)).astype(float)
        if has_fractions and kind in "fc":
            parts += self.rng.random(parts.shape)
        if has_gaps and kind in "fc":
            parts[:1][self.rng.random((1, *shape)) < 0.3] = np.nan
        return np.array(parts[0] + 1j * parts[1] if kind == "c" else parts[0], self.dtype)

    def names(self):
        view, rng = self.view, self.rng
        return {
            "T": self.dtype.type,
            "F": np.float64 if has_doubles() else np.float32,
            "x": lambda *shape: view(shape, self.numbers),
            "real": lambda *shape: view(shape, lambda s: self.numbers(s, has_fractions=True)),
            "gaps": lambda *shape: view(shape, lambda s: self.numbers(s, has_gaps=True)),
            "mask": lambda *shape: view(shape, lambda s: np.array(rng.random(s) < 0.5)),
            "below": lambda end, *shape: view(shape, lambda s: np.array(rng.integers(end, size=s))),
            "host": np,
        }


def evaluate(case, library, dtype, length, namespace=None):
    """`namespace` is what the case calls `np`, by default the library of its inputs."""
    seed = zlib.crc32(f"{case.code} {dtype}".encode())
    names = Inputs(library, dtype, seed).names() | {"np": namespace or library, "n": length}
    names["fuse"] = xp.fuse if library is xp else lambda function: function
    *statements, last = ast.parse(case.code.removeprefix("!")).body
    exec(compile(ast.Module(statements, []), "<case>", "exec"), names)
    return eval(compile(ast.Expression(last.value), "<case>", "eval"), names)


def compare(case, dtype, length):
    """Returns whether there was a result."""
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            expected = evaluate(case, np, dtype, length)
    except REFUSALS:
        with pytest.raises(REFUSALS):
            evaluate(case, xp, dtype, length)
        return False
    same(evaluate(case, xp, dtype, length), expected, case.ulps, f"{dtype}, n={length}")
    return True


def is_scalar(x):
    try:
        hash(x)
    except TypeError:
        return False
    return True


def same(got, expected, ulps, message):
    if isinstance(expected, tuple | list):
        assert isinstance(got, tuple | list), message
        for each, wanted in zip(got, expected, strict=True):
            same(each, wanted, ulps, message)
    elif not isinstance(got, xp.Array):
        assert not np.ndim(expected), f"{message}: got {type(got)}"
        assert type(got) is type(expected), message
        assert got == expected or (got != got and expected != expected), message
    else:
        if isinstance(expected, np.generic):
            assert is_scalar(got), f"{message}: the result can change"
        expected = np.asarray(expected)
        if on_device(expected.dtype) != expected.dtype:
            ulps = max(ulps, 1)
        if ulps and expected.dtype.kind in "fc":
            close(got, expected, ulps, message)
        else:
            check(got, expected, message=message)


def close(got, expected, ulps, message):
    assert (got.shape, got.dtype) == (expected.shape, on_device(expected.dtype)), message
    largest = abs(expected[np.isfinite(expected)]).max(initial=1)
    allowed = ulps * float(np.finfo(got.dtype).eps) * float(largest)
    np.testing.assert_allclose(got.read(), expected, rtol=0, atol=allowed, err_msg=message)
