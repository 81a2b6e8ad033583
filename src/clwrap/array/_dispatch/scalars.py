"""Elements as values. One is copied only when that is needed: before its source is written."""

from __future__ import annotations

from clwrap.array._codegen.loop import identity
from clwrap.array._core.array import Array
from clwrap.array._core.layout import Access, Layout
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.call import Call
from clwrap.array._dispatch.expression import Node
from clwrap.array._dispatch.pending import Pending, defer
from clwrap.array._dispatch.readers import register


def element(view: Array, source: Array) -> Array:
    """The present value of a 0-d view of `source`."""
    # A write to an element must not seem to reach its array. No one expects that of `x[()]`.
    access: Access = "element" if source._layout.shape else "scalar"
    value = defer(view._layout.stream.calls(_copying, view._layout, access), (view,))
    register(value)
    return value


def _copying(stream: Stream, view: Layout, access: Access) -> Call:
    return Call(identity(view.dtype), stream.layout(view.dtype, (), (), access), [view])


def viewed_by(x: object) -> Array | None:
    """The 0-d view whose value an element still is, or else None."""
    if type(x) is not Pending or not x._layout.is_scalar:
        return None
    node, dtype = x._expression, x._layout.dtype
    if type(node) is Node and node.call.loop is identity(dtype):
        (view,) = node.inputs
        if type(view) is Array and view._layout.dtype is dtype:
            return view
    return None
