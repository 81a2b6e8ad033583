"""NumPy's assertions, for arrays on a device or on the host. They download what they compare."""

import functools as _functools
from collections.abc import Callable as _Callable
from typing import TYPE_CHECKING as _TYPE_CHECKING
from typing import Any as _Any

import numpy as _np

from clwrap.array._core.lacking import lacking as _lacking
from clwrap.array._dispatch.uploads import first_array as _first_array
from clwrap.array._functions.files import asnumpy as _asnumpy

__all__ = [
    "assert_allclose",
    "assert_almost_equal",
    "assert_array_almost_equal",
    "assert_array_equal",
    "assert_array_less",
    "assert_equal",
]


def _on_host(value: object) -> object:
    return value if _first_array(value) is None else _asnumpy(value)


def _downloading(assertion: _Callable[..., None]) -> _Callable[..., None]:
    @_functools.wraps(assertion, assigned=("__name__", "__qualname__"))
    def check(*args: _Any, **kwargs: _Any) -> None:
        __tracebackhide__ = True  # pytest then shows the caller
        assertion(*map(_on_host, args), **{key: _on_host(x) for key, x in kwargs.items()})

    check.__doc__ = f"As `numpy.testing.{assertion.__name__}`. This waits for the queue."
    return check


assert_allclose = _downloading(_np.testing.assert_allclose)
assert_almost_equal = _downloading(_np.testing.assert_almost_equal)
assert_array_almost_equal = _downloading(_np.testing.assert_array_almost_equal)
assert_array_equal = _downloading(_np.testing.assert_array_equal)
assert_array_less = _downloading(_np.testing.assert_array_less)
assert_equal = _downloading(_np.testing.assert_equal)

if not _TYPE_CHECKING:  # a type checker would take any name to exist

    def __getattr__(name: str) -> object:
        raise _lacking(__name__, name, _np.testing)
