"""NumPy's arrays on any OpenCL device. They follow the Python array API standard too.

Import it with `import clwrap.array as xp`. Arrays are made on the best device, or on the one that
`default_device` names, and stay there. A function enqueues its work and returns at once. Only what
needs a value waits for that work: `x.read()`, `float(x)`, printing, and the functions that say so.

The names, arguments and results are NumPy's, with these differences throughout:

- These arrays do not mix with NumPy's: `xp.asarray(a)` uploads one, and `x.read()` downloads.
  Lists and numbers can be operands as they are.
- Where NumPy gives a scalar, the result is a 0-d array on the device that behaves as a value.
- A device without doubles has float32 as its default float, and refuses float64.
- Nothing warns of an overflow or a division by zero.

A function's first use with a dtype builds its kernels, which a cache on disk then keeps.

Examples:
    >>> x = xp.asarray([[1, 2], [3, 4]])
    >>> y = x + x
    >>> y
    Array([[2, 4],
           [6, 8]], dtype=int64)
    >>> y[0].read()
    array([2, 4])
"""

import importlib as _importlib
import typing as _typing

import numpy as _np

from clwrap._runtime.pickling import pickle_under as _pickle_under
from clwrap.array import _ndarray  # noqa: F401, which gives arrays their methods
from clwrap.array._core.array import Array as Array
from clwrap.array._core.devices import default_device as default_device
from clwrap.array._core.import_hook import import_after as _import_after
from clwrap.array._core.lacking import lacking as _lacking
from clwrap.array._dispatch.fusion import fuse as fuse
from clwrap.array._dispatch.ufunc import ufunc as ufunc
from clwrap.array._functions.calculus import *  # noqa: F403
from clwrap.array._functions.choosing import *  # noqa: F403
from clwrap.array._functions.complex_parts import *  # noqa: F403
from clwrap.array._functions.convolution import *  # noqa: F403
from clwrap.array._functions.creation import *  # noqa: F403
from clwrap.array._functions.cumulative import *  # noqa: F403
from clwrap.array._functions.data_types import *  # noqa: F403
from clwrap.array._functions.einstein import *  # noqa: F403
from clwrap.array._functions.elementwise import *  # noqa: F403
from clwrap.array._functions.extremes import *  # noqa: F403
from clwrap.array._functions.files import *  # noqa: F403
from clwrap.array._functions.from_numpy import *  # noqa: F403
from clwrap.array._functions.grids import *  # noqa: F403
from clwrap.array._functions.histograms import *  # noqa: F403
from clwrap.array._functions.inspection import __array_namespace_info__ as __array_namespace_info__
from clwrap.array._functions.interpolation import *  # noqa: F403
from clwrap.array._functions.joining import *  # noqa: F403
from clwrap.array._functions.linear_algebra import *  # noqa: F403
from clwrap.array._functions.matrices import *  # noqa: F403
from clwrap.array._functions.moments import *  # noqa: F403
from clwrap.array._functions.nan_reductions import *  # noqa: F403
from clwrap.array._functions.numerics import *  # noqa: F403
from clwrap.array._functions.operations import *  # noqa: F403
from clwrap.array._functions.padding import *  # noqa: F403
from clwrap.array._functions.putting import *  # noqa: F403
from clwrap.array._functions.quantiles import *  # noqa: F403
from clwrap.array._functions.ranges import *  # noqa: F403
from clwrap.array._functions.reductions import *  # noqa: F403
from clwrap.array._functions.selection import *  # noqa: F403
from clwrap.array._functions.sets import *  # noqa: F403
from clwrap.array._functions.sorting import *  # noqa: F403
from clwrap.array._functions.spare_memory import *  # noqa: F403
from clwrap.array._functions.splitting import *  # noqa: F403
from clwrap.array._functions.statistics import *  # noqa: F403
from clwrap.array._functions.views import *  # noqa: F403

__array_api_version__ = "2025.12"

ndarray = Array

_MODULES = ("fft", "lib", "linalg", "ndimage", "random", "special", "testing")

if _typing.TYPE_CHECKING:
    from clwrap.array import fft as fft
    from clwrap.array import lib as lib
    from clwrap.array import linalg as linalg
    from clwrap.array import ndimage as ndimage
    from clwrap.array import random as random
    from clwrap.array import special as special
    from clwrap.array import testing as testing
else:  # a type checker finds the same names, but cannot run this
    __all__ = sorted({*_MODULES, *(name for name in globals() if not name.startswith("_"))})
    __all__ += ["__array_api_version__", "__array_namespace_info__"]

    # Only pickles need these names.
    from clwrap.array._functions.sets import UniqueAll, UniqueCounts, UniqueInverse  # noqa: F401

    _pickle_under(__name__, globals().values())

    def __getattr__(name: str) -> object:
        if name in _MODULES:
            return _importlib.import_module(f"{__name__}.{name}")
        raise _lacking(__name__, name, _np)

    def __dir__() -> list[str]:
        return __all__


# Dask has to be told of a chunk type, in every worker too, and has no entry point for that.
_import_after("dask.array", "_clwrap_dask.backend")
_import_after("xarray", "clwrap.array._xarray")
