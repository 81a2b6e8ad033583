"""The special functions that SciPy looks for in an array library."""

from clwrap.array._functions.special import *  # noqa: F403
from clwrap.array._functions.special import __all__ as __all__  # type: ignore[attr-defined]
