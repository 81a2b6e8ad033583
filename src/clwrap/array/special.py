"""The special functions that SciPy looks for in an array library.

Each is a ufunc of real numbers, with the name and the meaning that it has in `scipy.special`.
"""

from clwrap.array._functions.special import *  # noqa: F403
from clwrap.array._functions.special import __all__ as __all__  # type: ignore[attr-defined]
