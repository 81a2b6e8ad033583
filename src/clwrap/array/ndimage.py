"""SciPy's image operations, with its signatures, boundary modes and results.

They take arrays of any number of axes. `output` is the result's dtype, or an array to fill, which
may be the input. By default the result has the input's dtype.
"""

import typing as _typing

from clwrap._runtime.pickling import pickle_under as _pickle_under
from clwrap.array._functions.ndimage.binary import *  # noqa: F403
from clwrap.array._functions.ndimage.derivatives import *  # noqa: F403
from clwrap.array._functions.ndimage.distances import *  # noqa: F403
from clwrap.array._functions.ndimage.extremes import *  # noqa: F403
from clwrap.array._functions.ndimage.linear import *  # noqa: F403
from clwrap.array._functions.ndimage.measurements import *  # noqa: F403
from clwrap.array._functions.ndimage.morphology import *  # noqa: F403
from clwrap.array._functions.ndimage.ranks import *  # noqa: F403
from clwrap.array._functions.ndimage.regions import *  # noqa: F403
from clwrap.array._functions.ndimage.resampling import *  # noqa: F403
from clwrap.array._functions.ndimage.splines import *  # noqa: F403

if not _typing.TYPE_CHECKING:  # a type checker finds the same names, but cannot run this
    __all__ = sorted(name for name in globals() if not name.startswith("_"))

    _pickle_under(__name__, globals().values())
