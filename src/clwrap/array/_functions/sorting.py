"""Sorting, and searching in what is sorted."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from clwrap.array._codegen.loop import loop
from clwrap.array._codegen.operands import Uniform
from clwrap.array._codegen.operation import Operation, Variable
from clwrap.array._core.array import Array, Operand, new_array
from clwrap.array._core.dtypes import (
    BOOL,
    INT64,
    PYTHON_TYPES,
    UINT8,
    DType,
    c_name,
    cast,
    load,
    python_type_of,
)
from clwrap.array._core.shapes import axis_index
from clwrap.array._dispatch import soft_doubles
from clwrap.array._dispatch.arguments import array_function
from clwrap.array._dispatch.facts import bounds
from clwrap.array._dispatch.function import contiguous, typed
from clwrap.array._dispatch.pending import launch_map
from clwrap.array._dispatch.promotion import common_type, type_of
from clwrap.array._dispatch.reshaping import flat, reshaped
from clwrap.array._dispatch.selection import along_axis
from clwrap.array._dispatch.sorting import sort_rows
from clwrap.array._functions.complex_parts import imag, real
from clwrap.array._functions.files import asnumpy
from clwrap.array._functions.selection import take
from clwrap.array._functions.views import moveaxis

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

__all__ = ["argpartition", "argsort", "lexsort", "partition", "searchsorted", "sort"]

_SORT_KINDS = (None, "quicksort", "mergesort", "heapsort", "stable")


def sorted_rows(rows: Array, descending: bool = False, as_indices: bool = False) -> Array:
    """Of a contiguous matrix of any dtype."""
    if rows.dtype.kind != "c":
        return sort_rows(rows, descending=descending, as_indices=as_indices)
    order = _complex_order(rows, descending)
    return order if as_indices else along_axis(rows, order, 1)


def _sort(x: Array, axis: int | None, descending: bool, as_indices: bool) -> Array:
    x = flat(x) if axis is None or (as_indices and not x.ndim) else x
    axis = axis_index(0 if axis is None else axis, x.ndim)
    lines = moveaxis(x, axis, -1)
    rows = reshaped(contiguous(lines), (math.prod(lines.shape[:-1]), lines.shape[-1]))
    rows = sorted_rows(rows, descending, as_indices)
    result = contiguous(moveaxis(reshaped(rows, lines.shape), -1, axis))
    return result._with_bounds(0, x.shape[axis] - 1) if as_indices else result


def _complex_order(rows: Array, descending: bool) -> Array:
    """A stable sort for each key, from the least important to the most."""
    nans = typed("nan_parts", "2 * (a.x != a.x) + (a.y != a.y)", (rows.dtype,), UINT8)
    order = sort_rows(contiguous(imag(rows)), descending=descending, as_indices=True)
    for keys in (real(rows), nans.defer(rows)):
        refined = sort_rows(along_axis(keys, order, 1), descending=descending, as_indices=True)
        order = along_axis(order, refined, 1)
    return order


def _check_algorithm(kind: str | None, kinds: tuple[str | None, ...], order: object) -> None:
    if kind not in kinds and not any(kind and x and x.startswith(kind) for x in kinds):  # "merge"
        raise ValueError(f"kind must be one of {kinds}, got {kind!r}")
    if order is not None:
        raise ValueError(f"order={order!r} names fields, which no array has. Use lexsort")


def _check_sort(kind: str | None, order: object, stable: bool | None) -> None:
    _check_algorithm(kind, _SORT_KINDS, order)
    if kind is not None and stable is not None:
        raise ValueError(f"kind={kind!r} and stable={stable} both choose a sort. Pass only one")


@array_function
def sort(
    a: Array,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
) -> Array:
    """A copy that is sorted along an axis, by default the last. `axis=None` flattens it first.

    NaN counts as the greatest value, and complex numbers go by their real parts first. `descending`
    puts the greatest first. Does not wait.

    Unlike in NumPy, the sort is always stable, whatever `kind` and `stable` allow. `order` must be
    None, since arrays have no fields.

    Examples:
        >>> print(xp.sort(xp.asarray([3, 1, 2])))
        [1 2 3]
    """
    _check_sort(kind, order, stable)
    return _sort(a, axis, descending, as_indices=False)


@array_function
def argsort(
    a: Array,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
) -> Array:
    """The indices, as int64, that sort an array along an axis, by default the last.

    `axis=None` flattens it first, and `descending` puts the greatest first. Does not wait. Unlike
    in NumPy, equal elements always keep their order, whatever `kind` and `stable` allow. `order`
    must be None, since arrays have no fields.

    Examples:
        >>> print(xp.argsort(xp.asarray([30, 10, 20, 10])))
        [1 3 2 0]
    """
    _check_sort(kind, order, stable)
    return _sort(a, axis, descending, as_indices=True)


@array_function
def lexsort(keys: Sequence[Array], axis: int = -1) -> Array:
    """The indices, as int64, that sort by the last key, then ties by the key before it, and so on.

    `keys` is a sequence of arrays of one shape, or the rows of an array. Elements that tie in every
    key keep their order. Does not wait.

    Examples:
        >>> day, month = xp.asarray([9, 5, 1]), xp.asarray([1, 2, 1])
        >>> print(xp.lexsort([day, month]))
        [2 0 1]
    """
    if not keys:
        raise TypeError("lexsort needs at least one key")
    first, *others = keys
    if len(shapes := {key.shape for key in keys}) > 1:
        raise ValueError(f"the keys must have one shape, got {sorted(shapes)}")
    order = argsort(first, axis)
    if not first.ndim:
        return order[0]
    axis = axis_index(axis, first.ndim)
    for key in others:
        order = along_axis(order, argsort(along_axis(key, order, axis), axis), axis)
    return order._with_bounds(0, first.shape[axis] - 1)


def _check_partition(x: Array, kth: Any, axis: int | None, kind: str, order: object) -> None:
    _check_algorithm(kind, ("introselect",), order)
    length = x.size if axis is None or not x.ndim else x.shape[axis_index(axis, x.ndim)]
    places = asnumpy(kth)
    if places.dtype.kind not in "iu":
        raise TypeError(f"kth must be integers, got {places.dtype}")
    if places.ndim > 1:
        raise ValueError(f"kth can have at most one axis, got shape {places.shape}")
    for place in places.ravel().tolist() if x.size else ():
        if not -length <= place < length:
            raise ValueError(f"kth={place} is out of range for an axis of length {length}")


@array_function
def partition(
    a: Array,
    kth: Array | ArrayLike,
    axis: int | None = -1,
    kind: str = "introselect",
    order: None = None,
) -> Array:
    """A copy in which the element at index `kth` is the one that a sort would put there.

    None before it along the axis is greater, and none after it is less. `kth` can be several
    indices, and `axis=None` flattens the array first. Unlike NumPy's, this sorts fully, so it is no
    quicker than `sort`. It waits only if `kth` is on the device, to check it.

    Examples:
        >>> print(xp.partition(xp.asarray([30, 10, 40, 20]), 1)[1])
        20
    """
    _check_partition(a, kth, axis, kind, order)
    return _sort(a, axis, descending=False, as_indices=False)


@array_function
def argpartition(
    a: Array,
    kth: Array | ArrayLike,
    axis: int | None = -1,
    kind: str = "introselect",
    order: None = None,
) -> Array:
    """The indices, as int64, that put an array in the order that `partition` gives.

    So the first k along the axis are those of the k least elements, for `kth=k`. Unlike NumPy's,
    this sorts fully, so it is no quicker than `argsort`. It waits only if `kth` is on the device,
    to check it.

    Examples:
        >>> print(xp.argpartition(xp.asarray([30, 10, 40, 20]), 2)[:2])
        [1 3]
    """
    _check_partition(a, kth, axis, kind, order)
    return _sort(a, axis, descending=False, as_indices=True)


@cache
def _searching(stored: DType, dtype: DType, side: str) -> Operation:
    before = loop("sorts_before", "OF(sorts_before)(a, b)", (dtype, dtype), BOOL)
    is_beyond = "{}(element, value)" if side == "left" else "!{}(value, element)"
    code = f"""
        out = 0;
        for (long end = count; out < end;) {{
            long middle = (out + end) >> 1;
            {c_name(dtype)} element = {cast(load(stored, "table", "middle"), stored, dtype)};
            if ({is_beyond.format(before.function)}) out = middle + 1;
            else end = middle;
        }}"""
    inputs = (
        Variable("table", stored, "whole"),
        Variable("count", INT64),
        Variable("value", dtype),
    )
    variables = (*inputs, Variable("out", INT64, "out"))
    return Operation(f"searchsorted_{dtype}", variables, code, None, before.library, is_heavy=True)


def strong_beside(x: Array, value: Operand) -> Operand:
    """A Python number with its default dtype, so that it is not rounded to the floats of x."""
    if x.dtype.kind not in "fc" or not (python_type := python_type_of(value)):
        return value
    number: Any = value
    if python_type is int and not -(2**63) <= number < 2**63:
        python_type = float
    strong: Operand = PYTHON_TYPES[python_type].type(number)
    return strong


@array_function
def searchsorted(
    a: Array,
    v: Operand,
    side: Literal["left", "right"] = "left",
    sorter: Array | None = None,
) -> Array:
    """The index at which each of v would go into the sorted vector a, to keep it sorted.

    The result is int64, with the shape of v. `side` says whether a value goes to the left of its
    equals or to their right. If a is not sorted, `sorter` gives the indices that sort it. This
    waits only to check a `sorter`.

    Examples:
        >>> print(xp.searchsorted(xp.asarray([10, 20, 30]), [20, 25, 99]))
        [1 2 3]
    """
    if a.ndim != 1:
        raise ValueError(f"searchsorted looks in an array of one axis, got shape {a.shape}")
    if side not in ("left", "right"):
        raise ValueError(f'side must be "left" or "right", got {side!r}')
    if sorter is not None:
        if sorter.shape != a.shape:
            raise ValueError(f"sorter must have shape {a.shape}, got {sorter.shape}")
        a = take(a, sorter)
        if sorter.size and (least := bounds(sorter)[0]) < 0:
            raise ValueError(f"sorter cannot have negative indices, got {least}")
    if type(v) is int and a.dtype.kind in "iu":
        limits = np.iinfo(a.dtype)
        if not limits.min <= v <= limits.max:  # it lies beyond every element
            v, side = (limits.min, "left") if v < 0 else (limits.max, "right")
    stream, v = a._layout.stream, strong_beside(a, v)
    types = [a.dtype, type_of(v, "searchsorted")]
    dtype = common_type(stream, types)
    if soft_doubles.are_needed(stream, types):
        a, v, dtype = soft_doubles.rank_of(a), soft_doubles.rank_of(v), INT64
    table = contiguous(a)
    values, shape = (v, v.shape) if isinstance(v, Array) else (Uniform(dtype, v), ())
    result = new_array(stream.result_layout(INT64, shape))
    operands = (table, Uniform(INT64, a.size), values, result)
    launch_map(stream, _searching(table.dtype, dtype, side), shape, operands)
    return result._with_bounds(0, a.size)
