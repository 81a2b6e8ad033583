"""The array: a layout over some storage. `_ndarray` has its methods and operators."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, SupportsIndex, TypeAlias

from clwrap._memory.host_data import is_host_data
from clwrap._memory.kernel_argument import Argument, QueueMemory
from clwrap._memory.linear import LinearMemory
from clwrap._queue.queue import CommandQueue
from clwrap._runtime.process import speedups
from clwrap.array._core.dtypes import DType, Number, is_number
from clwrap.array._core.layout import Access, Layout, Shape
from clwrap.array._core.pool import Block
from clwrap.array._core.storage import Storage

# The methods call functions that make arrays, so `_ndarray` swaps this base for its own.
if not TYPE_CHECKING:

    class Families(QueueMemory):
        __slots__ = ()

else:  # last, since the API reference takes a name's last definition
    from clwrap.array._ndarray import Families

Axes: TypeAlias = int | tuple[int, ...] | list[int] | None
ShapeLike: TypeAlias = SupportsIndex | tuple[SupportsIndex, ...] | list[int]
Operand: TypeAlias = "Array | Number"
Out: TypeAlias = "Array | None"
"""An `out=`. Unlike for an input, no list or number can stand for it."""
Place: TypeAlias = tuple[Storage, int]
"""Some storage, and the offset of an array's first element in it. Kernels take the two."""


class Array(Families):
    """An array in a device's memory. It follows NumPy, and the Python array API standard.

    Make one with `asarray`, `zeros` and the like. As in NumPy, the class is also called `ndarray`,
    and acts as `empty`. Each of Python's operators is a ufunc, such as `add`, or is `matmul`.

    Operations are enqueued on `device` at once, and do not wait for their results. Whatever needs a
    value does: `read`, `tolist`, `float(x)`, `if x`, printing, and a result whose shape depends on
    data. `np.sum(x)` and the like run on the device, but `np.asarray(x)` raises `TypeError`, and so
    does a NumPy array as an operand, so that no copy is hidden.

    Where NumPy gives a scalar, as for `x[0]` or `x.sum()`, the result is a 0-d array on the device
    that behaves as a value: it cannot be changed, and a later write to x leaves it as it is.

    Examples:
        >>> x = xp.asarray([1, 2, 3])
        >>> x[1:] += x[0]
        >>> x
        Array([1, 3, 4], dtype=int64)
        >>> int(x.sum())
        8
    """

    __slots__ = ("__weakref__", "_block", "_expression", "_layout", "_slice", "_strided", "_values")

    _layout: Layout
    _block: Block
    _values: Place
    _expression: Any  # only while the array is pending
    _slice: LinearMemory  # set once a hand-written kernel has taken the array
    _strided: Argument | None  # set once an ARRAY parameter has

    @property
    def shape(self) -> Shape:
        """The lengths of the axes, as a tuple.

        Setting it reshapes this array in place, or raises `AttributeError` if that needs a copy.
        """
        return self._layout.shape

    @shape.setter
    def shape(self, lengths: ShapeLike) -> None:
        self._set_shape(lengths)

    @property
    def dtype(self) -> DType:
        """The type of an element, as a NumPy dtype."""
        return self._layout.dtype

    @property
    def device(self) -> CommandQueue:
        """The `CommandQueue` that runs the array's operations, in order.

        `x.device.finish()` waits for all of them. The operands of an operation must have one queue.
        """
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
        """The size of the elements in bytes, which is `size * itemsize`."""
        return self._layout.nbytes

    def _label(self) -> str:
        return f"<Array {self.shape} of {self.dtype}>"

    def _with_bounds(self, low: int, high: int) -> Array:
        """Note that all of this new array lies from `low` to `high`, for its use as indices."""
        if type(self) is Array:  # one that is pending has no storage yet
            self._values[0].open_facts()[self.dtype] = low, high
        return self

    def _view(
        self, shape: Shape, strides: Shape, shift: int = 0, access: Access | None = None
    ) -> Array:
        """Another array over this one's memory, starting `shift` elements further on."""
        own = self._layout
        layout = own.stream.layout(own.dtype, shape, strides, access or own.access_of_views)
        return view_of(self, layout, shift)

    def _lanes(self, dtype: DType, count: int) -> Array:
        """A view of the first numbers inside each element, on a new last axis."""
        own, (storage, offset) = self._layout, self._values
        width = self.itemsize // dtype.itemsize
        shape, strides = (*own.shape, count), (*(step * width for step in own.strides), 1)
        # A vector that a kernel has reduced to is no scalar of the user's.
        access = "array" if own.dtype.kind == "V" else own.access_of_views
        layout = own.stream.layout(dtype, shape, strides, access)
        return array_at(layout, self._block, (storage, offset * width))


_new = object.__new__


def array_at(layout: Layout, block: Block, place: Place) -> Array:
    array = _new(Array)
    array._layout, array._block, array._values = layout, block, place
    return array


def view_of(x: Array, layout: Layout, shift: int = 0) -> Array:
    view = _new(Array)
    storage, offset = x._values
    view._layout, view._block = layout, x._block
    view._values = (storage, offset + shift if layout.size else 0)
    return view


def new_array(layout: Layout) -> Array:
    """An array with a contiguous layout, in memory from the pool."""
    array = _new(Array)
    array._layout = layout
    array._block = block = layout.stream.pool.take(layout.size_class, layout.nbytes)
    array._values = (block.owner, 0)  # type: ignore[assignment]
    return array


def _slots(owner: type, *names: str) -> tuple[object, ...]:
    return tuple(vars(owner)[name] for name in names)


if speedups is not None and not TYPE_CHECKING:
    speedups.configure_arrays(
        new_array,
        (Array, Layout),
        _slots(Array, "_layout", "_block", "_values"),
        _slots(Layout, "spare", "size_class", "nbytes"),
        _slots(Storage, "notes", "is_watched", "used"),
    )
    new_array = speedups.new_array


def expect_array(value: object, function: str) -> Array:
    if isinstance(value, Array):
        return value
    message = f"{function} takes arrays, got {type(value).__name__}"
    if is_host_data(value) and not is_number(value):
        message += ". Upload it with xp.asarray, or download the others with x.read()"
    raise TypeError(message)
