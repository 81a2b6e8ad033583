"""Elements as values. One is copied only when that is needed: before its source is written."""

from __future__ import annotations

from typing import Any

from clwrap.array._codegen.loop import identity
from clwrap.array._core.array import Array
from clwrap.array._core.stream import Access
from clwrap.array._dispatch.expression import Expression
from clwrap.array._dispatch.pending import Pending, compute
from clwrap.array._dispatch.readers import register


def element(view: Array, source: Array) -> Array:
    """The present value of a 0-d view of `source`."""
    layout = view._layout
    value = object.__new__(Pending)
    # A write to an element must not seem to reach its array. No one expects that of `x[()]`.
    access: Access = "element" if source._layout.shape else "scalar"
    value._layout = layout.stream.layout(layout.dtype, (), (), access)
    value._expression = Expression(identity(layout.dtype), (view,))
    if view._values[0].is_shared:  # a write through a Buffer cannot be seen coming
        compute([value])
    else:
        register(value)
    return value


def viewed_by(x: Array) -> Any:
    """The 0-d view whose value an element still is, or else None."""
    expression = x._expression if type(x) is Pending else None
    if type(expression) is Expression and expression.formula is identity(x.dtype):
        (view,) = expression.inputs
        if type(view) is Array and view.dtype == x.dtype and not view.shape:
            return view
    return None
