"""Einstein's summation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from clwrap.array._core.array import Array, Out, expect_array, view_of
from clwrap.array._core.dtypes import DType, computed_type, promote
from clwrap.array._core.layout import Layout
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.arguments import as_device_array, device_of
from clwrap.array._dispatch.assignment import deliver
from clwrap.array._dispatch.function import ARRAYS, conversion, converted
from clwrap.array._dispatch.orders import in_order
from clwrap.array._dispatch.promotion import Casting, check_casting
from clwrap.array._functions.contraction import label_strides, plan_contraction
from clwrap.array._functions.reductions import sum as total
from clwrap.array._functions.subscripts import spelled, steps_of

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

__all__ = ["einsum"]


def einsum(
    *operands: Any,
    out: Out = None,
    optimize: bool | str | Sequence[Any] | None = False,
    dtype: DTypeLike | None = None,
    order: str = "K",
    casting: Casting = "safe",
) -> Array:
    """Sums of products over labelled axes: `einsum("ij,jk->ik", a, b)` is `a @ b`.

    Each operand has a letter for each axis, and those missing after `->` are summed over. Without
    `->`, the result has the letters that occur once, sorted. A letter that an operand repeats takes
    its diagonal, and `...` stands for axes that broadcast. Numbers can be labels too:
    `einsum(a, [0, 1], b, [1, 2], [0, 2])`. One operand with nothing to sum gives a view.

    `out`, `dtype` and `casting` are as for a ufunc. `order` is `"C"`, `"F"`, or `"K"` for whichever
    layout is quickest. Does not wait. Unlike in NumPy, the operands are always multiplied two at a
    time, in an order that is chosen here, whatever `optimize` says.

    Examples:
        >>> a = xp.asarray([[1.0, 2], [3, 4]])
        >>> print(xp.einsum("ij,ij->i", a, a))
        [ 5. 25.]
    """
    if operands and isinstance(operands[0], str):
        subscripts, *arrays = operands
    else:
        subscripts, arrays = _from_sublists(operands)
    if not arrays:
        raise ValueError("einsum needs subscripts and at least one operand")
    if not isinstance(optimize, bool):
        _check_optimize(optimize)
    if not ARRAYS.issuperset(map(type, arrays)):
        device = device_of([*arrays, out])
        arrays = [as_device_array(x, "einsum", device) for x in arrays]
    stream = arrays[0]._layout.stream
    given = None if dtype is None else stream.dtype(dtype)
    target = None if out is None else expect_array(out, "out=").dtype
    layouts = [x._layout for x in arrays]
    for numbers, terms, each in stream.calls(_plan, subscripts, given, target, casting, *layouts):
        first, last = numbers[0], numbers[-1]
        if first == last:
            result = _sum(arrays[first], terms, each)
        else:
            result = _multiply(arrays[first], arrays[last], terms, each)
        arrays[first] = arrays[last] = None  # their memory can serve the next step
        arrays.append(result)
    if order != "K":
        result = _in_order(result, order)
    return result if out is None else deliver(converted(result, out.dtype), out)


def _from_sublists(operands: Sequence[Any]) -> tuple[str, list[Any]]:
    count = len(operands) // 2
    inputs = ",".join(map(spelled, operands[1::2]))
    output = f"->{spelled(operands[-1])}" if count and len(operands) % 2 else ""
    return inputs + output, list(operands[: 2 * count : 2])


def _check_optimize(optimize: Any) -> None:
    name = optimize[0] if isinstance(optimize, list | tuple) and optimize else optimize
    if name not in (None, True, False, "greedy", "optimal", "einsum_path"):
        raise TypeError(f'optimize must be a bool, "greedy", "optimal" or a path, got {optimize!r}')


def _in_order(x: Array, order: Any) -> Array:
    if order not in ("C", "c", "F", "f", "k", None):
        raise ValueError(f'order must be "K", "C" or "F", got {order!r}')
    return x if order == "k" else in_order(x, order)


def _plan(
    stream: Stream,
    subscripts: str,
    dtype: DType | None,
    target: DType | None,
    casting: Casting,
    *layouts: Layout,
) -> list[tuple[tuple[int, ...], tuple[str, ...], DType]]:
    """The steps, each with the dtype of its result."""
    steps = steps_of(subscripts, tuple([layout.shape for layout in layouts]))
    types = [layout.dtype for layout in layouts] + ([] if target is None else [target])
    promoted = promote(types) if dtype is None else dtype
    common = stream.narrowed(promoted)
    for layout in layouts:
        stream.check_owns(layout)
    for each in types:
        check_casting(each, promoted, casting, "an operand")
    if target is not None:
        check_casting(common, target, casting)
    return [(*step, common if step is steps[-1] else computed_type(common)) for step in steps]


def _multiply(a: Array, b: Array, terms: tuple[str, ...], dtype: DType) -> Array:
    return a._layout.stream.calls(plan_contraction, a._layout, b._layout, terms, dtype, True)(a, b)


def _sum(x: Array, terms: tuple[str, ...], dtype: DType) -> Array:
    layout, axes = x._layout.stream.calls(_summed_last, x._layout, *terms)
    view = x if layout is x._layout and axes else view_of(x, layout)
    if axes:
        return total(view, axis=axes if len(axes) > 1 else axes[0], dtype=dtype)
    view = view if layout.shape else view[()]
    return view if layout.dtype == dtype else conversion(dtype).run(view)


def _summed_last(
    stream: Stream, x: Layout, term: str, output: str
) -> tuple[Layout, tuple[int, ...]]:
    """A view with the output's axes and then those to sum, and the numbers of the latter."""
    lengths, strides = dict(zip(term, x.shape, strict=True)), label_strides(x, term, term)
    every = dict.fromkeys(output + term)
    shape, steps = (tuple([each[label] for label in every]) for each in (lengths, strides))
    layout = stream.layout(x.dtype, shape, steps, x.access_of_views)
    return layout, tuple(range(len(output), len(every)))
