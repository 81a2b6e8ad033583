"""Running the cases of array_cases.py on a device, and comparing the results with NumPy's."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

import clwrap.array as xp
from clwrap._cli import image_references as references
from clwrap._cli.array_cases import FAMILIES
from clwrap._cli.self_tests import Mismatch, expect, run_each

Upload = Callable[[NDArray[Any]], Any]


def _upload(data: NDArray[Any]) -> xp.Array:
    return xp.asarray(data, dtype=data.dtype.name)  # a device without doubles refuses them


def _widen(data: NDArray[Any]) -> NDArray[Any]:
    return data.astype(np.result_type(data, np.float64)) if data.dtype.kind in "fc" else data


def _assign(x: Any, indices: Any, values: Any) -> Any:
    x[indices] = values
    return x


def _at(ufunc: Any, x: Any, indices: Any, values: Any) -> Any:
    ufunc.at(x, indices, values)
    return x


def _deciles(x: Any) -> NDArray[np.float32]:
    return np.asarray(np.quantile(_on_host(x), np.arange(1, 10) / 10), np.float32)


def _on_host(x: Any) -> NDArray[Any]:
    return x.read() if isinstance(x, xp.Array) else np.asarray(x)


def _evaluate(code: str, module: ModuleType, upload: Upload) -> NDArray[Any]:
    """Both libraries get the same inputs, as long as they ask for them in the same order."""
    inputs = np.random.RandomState(0)  # its numbers are the same in every version of NumPy

    def floats(*shape: int, dtype: str = "float32") -> Any:
        data: NDArray[Any] = inputs.standard_normal(shape)
        if np.dtype(dtype).kind == "c":
            data = data + 1j * inputs.standard_normal(shape)
        return upload(data.astype(dtype))

    def integers(*shape: int, high: int = 100, dtype: str = "int32") -> Any:
        return upload(inputs.randint(high, size=shape).astype(dtype))

    def definite(*shape: int) -> Any:
        noise, side = inputs.uniform(-1, 1, shape), shape[-1]
        matrices = noise + noise.swapaxes(-1, -2) + 4 * side**0.5 * np.eye(side)
        return upload(matrices.astype(np.float32))

    names = {
        **{"np": module, "rng": module.random.default_rng(0)},
        **{"floats": floats, "integers": integers, "definite": definite},
        **{"assign": _assign, "at": _at, "deciles": _deciles},
        **{"ndimage": xp.ndimage, "image": upload(references.IMAGE)},
        **{name: getattr(references, name) for name in references.__all__},
    }
    return _on_host(eval(code, names))


def _compare(case: str, tolerance: float) -> None:
    code, _, reference = case.partition(" == ")
    got, wanted = _evaluate(code, xp, _upload), _evaluate(reference or code, np, _widen)
    if got.shape != wanted.shape:
        raise Mismatch(f"the shape is {got.shape} instead of {wanted.shape}")
    allowed = 0.0
    if got.dtype.kind in "fc":
        coarseness = min(float(np.finfo(got.dtype).eps) / float(np.finfo(np.float32).eps), 1)
        allowed = tolerance * coarseness * float(abs(wanted).max())
    expect("the result", got, wanted, allowed)


def run_family(name: str) -> None:
    family = FAMILIES[name]
    run_each({case: partial(_compare, case, family.tolerance) for case in family.cases})
