"""Local memory arguments."""

from __future__ import annotations

from typing import TYPE_CHECKING

from clwrap._memory.kernel_argument import Prepared, new_argument
from clwrap._memory.layout import Shape, ShapeLike
from clwrap._memory.linear import dense_layout, grouping_of
from clwrap._memory.values import DType, describe
from clwrap._runtime.pickling import pickled_as_public

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


@pickled_as_public
class LocalMemory(Prepared):
    """The argument for a `local` pointer: scratch memory that each work group gets.

    Args:
        shape: The number of elements, or a tuple of them.
        dtype: The type that the parameter points to.

    Examples:
        >>> cl.LocalMemory((16, 16), np.float32).nbytes
        1024
    """

    __slots__ = ("_dtype", "_layout")

    def __init__(self, shape: ShapeLike, dtype: DTypeLike) -> None:
        self._layout, self._dtype = dense_layout(shape, dtype)
        kind = (self._dtype, grouping_of(self.shape))
        self._argument = new_argument(kind, self.nbytes or 1, None)  # OpenCL refuses a size of 0

    @property
    def shape(self) -> Shape:
        """The lengths of the axes. A vector type's lanes are the last one."""
        return self._layout.shape

    @property
    def dtype(self) -> DType:
        """The type of an element."""
        return self._dtype

    @property
    def nbytes(self) -> int:
        """The size in bytes."""
        return self._layout.nbytes

    def __reduce__(self) -> tuple[object, ...]:
        # The argument's serial number would be some other object's in another process.
        return LocalMemory, (self.shape, self._dtype)

    def __repr__(self) -> str:
        return f"<LocalMemory {self.shape} of {describe(self._dtype)}>"
