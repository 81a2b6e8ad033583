"""The array object."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import TYPE_CHECKING, Any, NoReturn, SupportsIndex, TypeAlias

import numpy as np

# The methods call the package's functions, whose modules import this one. To avoid that cycle,
# they look the functions up at the time of the call.
import clwrap.array as xp
from clwrap._memory.base import SHAPE_QUERIES
from clwrap._memory.buffer import Buffer
from clwrap._memory.host_data import is_host_data
from clwrap._memory.kernel_argument import QueueMemory
from clwrap._memory.linear import LinearMemory
from clwrap._queue.event import Event
from clwrap._queue.queue import CommandQueue
from clwrap.array._core.devices import DeviceLike
from clwrap.array._core.dtypes import DType, Number
from clwrap.array._core.pool import Block
from clwrap.array._core.storage import Storage
from clwrap.array._core.stream import Access, Layout, Shape

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike, NDArray

    from clwrap._memory.kernel_argument import Argument

Axes: TypeAlias = int | tuple[int, ...] | list[int] | None
ShapeLike: TypeAlias = SupportsIndex | tuple[SupportsIndex, ...] | list[int]
Place: TypeAlias = tuple[Storage, int]
"""Some storage, and the offset of an array's first element in it. Kernels take the two."""
Operand: TypeAlias = "Array | Number"
Operator: TypeAlias = "Callable[[Array, Operand], Array]"

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")
_DLPACK_OPENCL = 4
_OPERANDS = (QueueMemory, int, float, complex, np.generic)


def _is_operand(other: object) -> bool:
    """Host data counts, for an error that says what to do. Python's own answer could be False."""
    return isinstance(other, _OPERANDS) or is_host_data(other)


def _operators(name: str) -> tuple[Operator, Operator, Operator]:
    """The plain, the reflected and the in-place operator for a function."""

    def plain(self: Array, other: Operand, /) -> Any:
        return getattr(xp, name)(self, other) if takes(self, other) else NotImplemented

    def reflected(self: Array, other: Operand, /) -> Any:
        return getattr(xp, name)(other, self) if takes(self, other) else NotImplemented

    def in_place(self: Array, other: Operand, /) -> Any:
        if self._layout.is_scalar or not takes(self, other):
            return NotImplemented  # Python then binds the plain operator's result
        xp._update(self, getattr(xp, name), other)
        return self

    def takes(self: Array, other: object) -> bool:
        if name == "multiply" and self._layout.is_scalar and isinstance(other, list | tuple):
            return False  # Python repeats the sequence
        return _is_operand(other)

    return plain, reflected, in_place


class Array(QueueMemory):
    """An array in a device's memory. It follows the Python array API standard.

    Operations are enqueued on `device` at once, and only what needs a value waits for them.
    Make one with `asarray`, `zeros` and the like.
    """

    __module__ = "clwrap.array"
    __slots__ = ("__weakref__", "_block", "_expression", "_layout", "_slice", "_values")

    _layout: Layout
    _block: Block
    _values: Place
    """What a generated kernel is given for this operand."""
    _expression: Any  # only while `fuse` holds the array's computation back
    _slice: LinearMemory  # set once a hand-written kernel has taken the array

    # NumPy then leaves `ndarray + x` to `__radd__`, which refuses it.
    __array_ufunc__ = None

    def __init__(self) -> None:
        raise TypeError("arrays are not constructed: call xp.asarray, xp.zeros or the like")

    @property
    def shape(self) -> Shape:
        """The lengths of the axes."""
        return self._layout.shape

    @property
    def dtype(self) -> DType:
        """The type of an element."""
        return self._layout.dtype

    @property
    def device(self) -> CommandQueue:
        """The queue that runs the array's operations."""
        return self._layout.stream.queue

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self._layout.shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return self._layout.size

    @property
    def itemsize(self) -> int:
        """The size of an element in bytes."""
        return self._layout.dtype.itemsize

    @property
    def nbytes(self) -> int:
        """The size of the elements in bytes."""
        return self._layout.nbytes

    @property
    def T(self) -> Array:
        """A view with the axes in reverse order."""
        if self._layout.is_scalar:
            return self
        return self._view(self.shape[::-1], self._layout.strides[::-1])

    @property
    def mT(self) -> Array:
        """A view with the last two axes swapped."""
        return xp.matrix_transpose(self)

    @property
    def buffer(self) -> Buffer:
        """A `Buffer` of a contiguous array's memory. That memory never returns to the pool."""
        return xp._buffer_of(self)

    def read(self) -> NDArray[Any]:
        """Wait for the queue, and copy the elements into a new NumPy array."""
        return xp._read(self)

    def item(self) -> Any:
        """The only element, as a Python number."""
        if self.size != 1:
            raise ValueError(f"item needs an array of one element, got shape {self.shape}")
        return self.read().item()

    def tolist(self) -> Any:
        """The elements as nested lists of Python numbers."""
        return self.read().tolist()

    def to_device(self, device: DeviceLike, /, *, stream: None = None) -> Array:
        """A copy on another queue, or this array if it is on that queue."""
        if stream is not None:
            raise ValueError("stream must be None: the device is a queue already")
        return xp.astype(self, self.dtype, copy=False, device=device)

    def astype(self, dtype: DTypeLike, /, *, copy: bool = True) -> Array:
        """As `xp.astype`."""
        return xp.astype(self, dtype, copy=copy)

    def copy(self) -> Array:
        """A contiguous copy."""
        return xp.astype(self, self.dtype)

    def reshape(self, shape: ShapeLike, /, *more: int) -> Array:
        """As `xp.reshape`. The lengths can also be separate arguments."""
        return xp.reshape(self, (shape, *more) if more else shape)  # type: ignore[arg-type]

    def sum(
        self, axis: Axes = None, *, dtype: DTypeLike | None = None, keepdims: bool = False
    ) -> Array:
        """As `xp.sum`."""
        return xp.sum(self, axis=axis, dtype=dtype, keepdims=keepdims)

    def mean(self, axis: Axes = None, *, keepdims: bool = False) -> Array:
        """As `xp.mean`."""
        return xp.mean(self, axis=axis, keepdims=keepdims)

    def min(self, axis: Axes = None, *, keepdims: bool = False) -> Array:
        """As `xp.min`."""
        return xp.min(self, axis=axis, keepdims=keepdims)

    def max(self, axis: Axes = None, *, keepdims: bool = False) -> Array:
        """As `xp.max`."""
        return xp.max(self, axis=axis, keepdims=keepdims)

    def any(self, axis: Axes = None, *, keepdims: bool = False) -> Array:
        """As `xp.any`."""
        return xp.any(self, axis=axis, keepdims=keepdims)

    def all(self, axis: Axes = None, *, keepdims: bool = False) -> Array:
        """As `xp.all`."""
        return xp.all(self, axis=axis, keepdims=keepdims)

    def __getitem__(self, key: object, /) -> Array:
        return xp._get_items(self, key)

    def __setitem__(self, key: object, value: Array | ArrayLike, /) -> None:
        xp._set_items(self, key, value)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a 0-d array has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Array]:
        return map(self.__getitem__, range(len(self)))

    def __contains__(self, value: Operand) -> bool:
        return bool(xp.any(xp.equal(self, value)))

    __add__, __radd__, __iadd__ = _operators("add")
    __sub__, __rsub__, __isub__ = _operators("subtract")
    __mul__, __rmul__, __imul__ = _operators("multiply")
    __truediv__, __rtruediv__, __itruediv__ = _operators("divide")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _operators("floor_divide")
    __mod__, __rmod__, __imod__ = _operators("remainder")
    __pow__, __rpow__, __ipow__ = _operators("pow")
    __matmul__, __rmatmul__, __imatmul__ = _operators("matmul")
    __and__, __rand__, __iand__ = _operators("bitwise_and")
    __or__, __ror__, __ior__ = _operators("bitwise_or")
    __xor__, __rxor__, __ixor__ = _operators("bitwise_xor")
    __lshift__, __rlshift__, __ilshift__ = _operators("bitwise_left_shift")
    __rshift__, __rrshift__, __irshift__ = _operators("bitwise_right_shift")
    __lt__ = _operators("less")[0]
    __le__ = _operators("less_equal")[0]
    __gt__ = _operators("greater")[0]
    __ge__ = _operators("greater_equal")[0]
    __eq__ = _operators("equal")[0]  # type: ignore[assignment]
    __ne__ = _operators("not_equal")[0]  # type: ignore[assignment]

    def __divmod__(self, other: Operand, /) -> Any:
        if not _is_operand(other):
            return NotImplemented
        return xp.floor_divide(self, other), xp.remainder(self, other)

    def __rdivmod__(self, other: Operand, /) -> Any:
        if not _is_operand(other):
            return NotImplemented
        return xp.floor_divide(other, self), xp.remainder(other, self)

    def __neg__(self, /) -> Array:
        return xp.negative(self)

    def __pos__(self, /) -> Array:
        return xp.positive(self)

    def __abs__(self, /) -> Array:
        return xp.abs(self)

    def __invert__(self, /) -> Array:
        return xp.bitwise_invert(self)

    def __bool__(self, /) -> bool:
        if self.size != 1:
            raise ValueError(
                f"an array of shape {self.shape} is neither true nor false: use xp.any or xp.all"
            )
        return bool(self.item())

    def __int__(self, /) -> int:
        return int(self._number())

    def __float__(self, /) -> float:
        return float(self._number())

    def __complex__(self, /) -> complex:
        return complex(self._number())

    def __index__(self, /) -> int:
        if self.dtype.kind not in "iu":
            raise TypeError(f"only an integer array can be an index, got {self.dtype}")
        return operator.index(self._number())

    def __round__(self, ndigits: int | None = None, /) -> Any:
        if ndigits is None:
            return round(self._number())
        rounded = np.round(self.dtype.type(self._number()), ndigits)
        return xp.asarray(rounded, device=self.device)[()]

    def __trunc__(self, /) -> int:
        return int(self._number())

    def __floor__(self, /) -> int:
        number: float = self._number()
        return math.floor(number)

    def __ceil__(self, /) -> int:
        number: float = self._number()
        return math.ceil(number)

    def __hash__(self, /) -> int:
        if not self._layout.is_scalar:
            raise TypeError(f"{self._label()} is unhashable, since it can change")
        return hash(self.item())

    def _number(self) -> Any:
        if self.shape:
            raise TypeError(f"only a 0-d array is a number, got shape {self.shape}")
        return self.item()

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version not in (None, *API_VERSIONS):
            raise ValueError(f"api_version must be one of {API_VERSIONS}, got {api_version!r}")
        return xp

    def __dlpack__(
        self,
        /,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        return xp._export(self, stream, max_version, dl_device, copy)

    def __dlpack_device__(self, /) -> tuple[int, int]:
        return _DLPACK_OPENCL, 0

    def __array__(self, dtype: object = None, copy: object = None) -> NoReturn:
        raise TypeError(f"{self._label()} is in device memory: x.read() copies it to NumPy")

    def __array_function__(self, function: Any, types: object, args: Any, kwargs: Any) -> Any:
        if function in SHAPE_QUERIES:
            return function.__wrapped__(*args, **kwargs)
        self.__array__()  # NumPy's own code might catch the refusal, and answer False

    def __copy__(self) -> Array:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Array:
        return self.copy()

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"{self._label()} cannot be pickled: pickle x.read() instead")

    def __repr__(self) -> str:
        return xp._show(self, in_full=True)

    def __str__(self) -> str:
        return xp._show(self, in_full=False)

    def __format__(self, specification: str) -> str:
        return format(self._number(), specification) if specification else str(self)

    def _label(self) -> str:
        return f"<Array {self.shape} of {self.dtype}>"

    def _view(
        self, shape: Shape, strides: Shape, shift: int = 0, access: Access | None = None
    ) -> Array:
        """Another array over this one's memory, starting `shift` elements further on."""
        layout, (memory, offset) = self._layout, self._values
        access = access or _access_of_views(layout)
        new_layout = layout.stream.layout(layout.dtype, shape, strides, access)
        return array_at(new_layout, self._block, (memory, offset + shift if new_layout.size else 0))

    def _lanes(self, dtype: DType, count: int) -> Array:
        """A view of the first numbers inside each element, on a new last axis."""
        layout, (memory, offset) = self._layout, self._values
        width = self.itemsize // dtype.itemsize
        shape, strides = (*layout.shape, count), (*(step * width for step in layout.strides), 1)
        new_layout = layout.stream.layout(dtype, shape, strides, _access_of_views(layout))
        return array_at(new_layout, self._block, (memory, offset * width))

    @property
    def _argument(self) -> Argument | None:  # type: ignore[override]
        return xp._argument_of(self)

    def _as_memory(self, written: bool) -> LinearMemory:
        return xp._memory_of(self, written)

    def _written_by(self, event: Event) -> None:
        self._values[0]._written_by(event)


def _access_of_views(layout: Layout) -> Access:
    return "array" if layout.access == "array" else "read-only"


def array_at(layout: Layout, block: Block, place: Place) -> Array:
    array = object.__new__(Array)
    array._layout, array._block, array._values = layout, block, place
    return array


def new_array(layout: Layout) -> Array:
    """An array with a contiguous layout, in memory from the pool."""
    array = object.__new__(Array)
    array._layout = layout
    array._block = block = layout.stream.pool.take(layout.size_class, layout.nbytes)
    array._values = (block.owner, 0)  # type: ignore[assignment]
    return array


def expect_array(value: object, function: str) -> Array:
    if isinstance(value, Array):
        return value
    advice = ". Upload it with xp.asarray, or download the others with x.read()"
    if not is_host_data(value) or isinstance(value, _OPERANDS):
        advice = ""
    raise TypeError(f"{function} takes arrays, got {type(value).__name__}{advice}")
