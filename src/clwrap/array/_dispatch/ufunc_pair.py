"""The ufuncs that have two results."""

from __future__ import annotations

from typing import Any

from clwrap.array._core.array import Array, Operand
from clwrap.array._dispatch.arguments import as_operand, device_of
from clwrap.array._dispatch.assignment import apart
from clwrap.array._dispatch.fusion import fuse
from clwrap.array._dispatch.ufunc import ufunc


class UfuncPair(ufunc):
    """Two ufuncs of the same operands. `out` is a pair too."""

    nout = 2

    def __init__(self, name: str, doc: str, first: ufunc, second: ufunc) -> None:
        super().__init__(first._function, doc)
        self.__name__ = self.__qualname__ = name
        self._parts = first, second

    def __call__(  # type: ignore[override]
        self,
        *operands: Operand,
        out: tuple[Array | None, Array | None] | None = None,
        **keywords: Any,
    ) -> tuple[Array, Array]:
        targets: Any = (*operands[self.nin :], None, None)[:2] if out is None else out
        if not self.nin <= len(operands) <= self.nin + (2 if out is None else 0):
            raise TypeError(f"{self.__name__} takes {self.nin} operands, got {len(operands)}")
        if not isinstance(targets, tuple) or len(targets) != 2:
            raise TypeError(f"{self.__name__} has two results, so out= takes a tuple of two")
        device = device_of([*operands, targets])
        inputs = [as_operand(each, self.__name__, device) for each in operands[: self.nin]]
        if device_of([*inputs, targets]) is None and self._on_host is not None:
            return self._on_host(*inputs, **keywords)  # type: ignore[no-any-return]
        if isinstance(targets[0], Array):  # the second part must not see the first result
            inputs = [apart(x, targets[0]) if isinstance(x, Array) else x for x in inputs]
        return self._both(inputs, targets, keywords)

    @fuse
    def _both(self, inputs: list[Any], targets: Any, keywords: Any) -> tuple[Array, Array]:
        first, second = self._parts
        result = first(*inputs, out=targets[0], **keywords)
        return result, second(*inputs, out=targets[1], **keywords)

    def _total_type(self, *arguments: Any) -> Any:
        raise ValueError(f"{self!r} has two results, so it cannot reduce")

    def at(self, a: Array, indices: object, b: Operand | None = None, /) -> None:
        """A function of two results cannot update an array."""
        raise ValueError(f"{self!r} has two results, so it cannot update an array")
