"""The array's methods and protocols, by family. Importing this gives them to `Array`."""

import numpy as np

from clwrap._memory.kernel_argument import QueueMemory
from clwrap.array._core import array
from clwrap.array._core.lacking import lacking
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

    def __dir__(self) -> list[str]:
        return [name for name in super().__dir__() if name not in _LACKING]


class _Lacking:
    """Stands for one of NumPy's attributes. A `__getattr__` would slow every other look-up."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: object = None) -> object:
        raise lacking("clwrap's array", self._name, np.ndarray)


array.Array.__bases__ = (Families,)
_LACKING = {x for x in dir(np.ndarray) if not x.startswith("_") and not hasattr(array.Array, x)}
for _name in _LACKING:
    setattr(Families, _name, _Lacking(_name))
