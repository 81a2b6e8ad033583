"""NumPy's assertions, for arrays on a device or on the host. They download what they compare."""

import functools as _functools
from collections.abc import Callable as _Callable
from typing import TYPE_CHECKING as _TYPE_CHECKING
from typing import Any as _Any

import numpy as _np

from clwrap.array._core.array import Array as _Array
from clwrap.array._core.lacking import lacking as _lacking

__all__ = [
    "assert_allclose",
    "assert_almost_equal",
    "assert_array_almost_equal",
    "assert_array_equal",
    "assert_array_less",
    "assert_equal",
]

_HELP = """Raise `AssertionError` unless {claim}.

It downloads the arguments that are on a device, which waits for the queue, and passes all to
`numpy.testing.{name}`. So either side can be a NumPy array.

Examples:
    >>> xp.testing.{name}({example})
"""


def _on_host(value: object) -> object:
    """Containers stay what they are, since `assert_equal` takes items of unlike shapes."""
    if isinstance(value, dict):
        return {key: _on_host(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        items = [_on_host(each) for each in value]
        return items if isinstance(value, list) else tuple(items)
    return value.read() if isinstance(value, _Array) else value


def _downloading(assertion: _Callable[..., None], claim: str, example: str) -> _Callable[..., None]:
    @_functools.wraps(assertion, assigned=("__name__", "__qualname__"))
    def check(*args: _Any, **kwargs: _Any) -> None:
        __tracebackhide__ = True  # pytest then shows the caller
        assertion(*map(_on_host, args), **{key: _on_host(x) for key, x in kwargs.items()})

    check.__doc__ = _HELP.format(name=assertion.__name__, claim=claim, example=example)
    return check


assert_allclose = _downloading(
    _np.testing.assert_allclose,
    "all elements agree within `atol + rtol * abs(desired)`",
    "xp.asarray([10, 20]), np.array([10, 21]), rtol=0.1",
)
assert_almost_equal = _downloading(
    _np.testing.assert_almost_equal,
    "two numbers or arrays agree to `decimal` places",
    "xp.asarray([1, 2])[0], 1.001, decimal=2",
)
assert_array_almost_equal = _downloading(
    _np.testing.assert_array_almost_equal,
    "two arrays agree to `decimal` places",
    "xp.asarray([1, 2]), [1.001, 2], decimal=2",
)
assert_array_equal = _downloading(
    _np.testing.assert_array_equal,
    "two arrays have the same shape and equal elements",
    "xp.asarray([1, 2]), np.array([1, 2])",
)
assert_array_less = _downloading(
    _np.testing.assert_array_less,
    "each element of x is below that of y",
    "xp.asarray([1, 2]), 3",
)
assert_equal = _downloading(
    _np.testing.assert_equal,
    "two numbers, arrays or containers of them are equal",
    "xp.asarray([1, 2])[0], 1",
)

if not _TYPE_CHECKING:  # a type checker would take any name to exist

    def __getattr__(name: str) -> object:
        raise _lacking(__name__, name, _np.testing)
