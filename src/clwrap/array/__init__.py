"""NumPy-like arrays on any OpenCL device, after the Python array API standard.

import clwrap.array as xp

x = xp.linspace(0, 1, 1000, dtype=xp.float32)
print(float(xp.max(xp.sin(x) * x)))
"""

import math as _math
import typing as _typing

from clwrap.array import random as random
from clwrap.array import special as special
from clwrap.array._core import dtypes as _dtypes
from clwrap.array._core.array import Array as Array
from clwrap.array._core.devices import default_device as default_device
from clwrap.array._core.devices import free_unused_memory as free_unused_memory
from clwrap.array._dispatch import assignment as _assignment
from clwrap.array._dispatch import downloads as _host
from clwrap.array._dispatch import indexing as _indexing
from clwrap.array._dispatch import sharing as _sharing
from clwrap.array._dispatch.fusion import fuse as fuse
from clwrap.array._functions.creation import *  # noqa: F403
from clwrap.array._functions.cumulative import *  # noqa: F403
from clwrap.array._functions.data_types import *  # noqa: F403
from clwrap.array._functions.elementwise import *  # noqa: F403
from clwrap.array._functions.extremes import *  # noqa: F403
from clwrap.array._functions.inspection import __array_namespace_info__ as __array_namespace_info__
from clwrap.array._functions.joining import *  # noqa: F403
from clwrap.array._functions.linear_algebra import *  # noqa: F403
from clwrap.array._functions.moments import *  # noqa: F403
from clwrap.array._functions.ranges import *  # noqa: F403
from clwrap.array._functions.reductions import *  # noqa: F403
from clwrap.array._functions.selection import *  # noqa: F403
from clwrap.array._functions.sets import *  # noqa: F403
from clwrap.array._functions.sorting import *  # noqa: F403
from clwrap.array._functions.user_kernels import *  # noqa: F403
from clwrap.array._functions.views import *  # noqa: F403

__array_api_version__ = "2025.12"

bool, int8, int16, int32, int64, uint8, uint16, uint32, uint64 = _dtypes.ALL[:9]
float32, float64, complex64, complex128 = _dtypes.ALL[9:]

e, inf, nan, pi = _math.e, _math.inf, _math.nan, _math.pi
newaxis = None

# The methods of `Array` that are no public function. See _core/array.py.
_get_items, _set_items, _update = _indexing.get_items, _indexing.set_items, _assignment.update
_read, _export, _show = _host.read, _host.export, _host.show
_buffer_of, _memory_of, _argument_of = _sharing.buffer_of, _sharing.memory_of, _sharing.argument_of

if not _typing.TYPE_CHECKING:  # a type checker finds the same names, but cannot run this
    __all__ = sorted(name for name in globals() if not name.startswith("_"))
    __all__ += ["__array_api_version__", "__array_namespace_info__"]
