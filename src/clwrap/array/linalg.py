"""Linear algebra, as in `numpy.linalg` and the array API standard.

The last two axes of an array are its matrices, and any others are a stack of them. One call on a
stack is far quicker than a loop. Integers and bools count as the device's widest float, and float16
has no factorisations. Unlike in NumPy, the device computes float32 and complex64 in single
precision.

Small matrices, of up to about 32 columns and 128 rows, are factorised on the device, and so are
most larger ones on a GPU. What NumPy's LAPACK does better is downloaded for it, which waits. A
trace shows that, with a name such as `numpy_eigh_float32`.
"""

import typing as _typing

from numpy.linalg import LinAlgError as LinAlgError

from clwrap._runtime.pickling import pickle_under as _pickle_under
from clwrap.array._functions.linalg.decompositions import *  # noqa: F403
from clwrap.array._functions.linalg.least_squares import *  # noqa: F403
from clwrap.array._functions.linalg.norms import *  # noqa: F403
from clwrap.array._functions.linalg.products import *  # noqa: F403
from clwrap.array._functions.linalg.solvers import *  # noqa: F403
from clwrap.array._functions.linear_algebra import matmul as matmul
from clwrap.array._functions.linear_algebra import tensordot as tensordot
from clwrap.array._functions.linear_algebra import vecdot as vecdot
from clwrap.array._functions.views import matrix_transpose as matrix_transpose

if not _typing.TYPE_CHECKING:  # a type checker finds the same names, but cannot run this
    __all__ = sorted(name for name in globals() if not name.startswith("_"))

    # Only pickles need these names.
    from clwrap.array._functions.linalg.decompositions import (  # noqa: F401
        EighResult,
        EigResult,
        QRResult,
        SVDResult,
    )
    from clwrap.array._functions.linalg.solvers import SlogdetResult  # noqa: F401

    _pickle_under(__name__, globals().values())

    def __dir__() -> list[str]:
        return __all__
