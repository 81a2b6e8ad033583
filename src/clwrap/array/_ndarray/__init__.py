"""The array's methods and protocols, by family. Importing this gives them to `Array`."""

import numpy as np

from clwrap._memory.kernel_argument import QueueMemory
from clwrap.array._core import array
from clwrap.array._core.lacking import explain_lacking
from clwrap.array._ndarray.container import Container
from clwrap.array._ndarray.conversions import Conversions
from clwrap.array._ndarray.memory import Memory
from clwrap.array._ndarray.methods import Methods
from clwrap.array._ndarray.numpy_dispatch import NumPyDispatch
from clwrap.array._ndarray.operators import Operators
from clwrap.array._ndarray.pickling import Pickling
from clwrap.array._ndarray.protocols import Protocols


class Families(
    Container,
    Conversions,
    Memory,
    Methods,
    NumPyDispatch,
    Operators,
    Pickling,
    Protocols,
    QueueMemory,
):
    __slots__ = ()


array.Array.__bases__ = (Families,)
explain_lacking(array.Array, np.ndarray)
