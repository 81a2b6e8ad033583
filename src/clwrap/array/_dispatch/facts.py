"""What is known of an array's elements until its next write, so that a check needs no wait."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import TypeVar

from clwrap.array._codegen.operation import Fold, Operation, Variable
from clwrap.array._core.array import Array
from clwrap.array._core.dtypes import BOOL, INT64, UINT64, DType, Record, c_name
from clwrap.array._dispatch.downloads import read
from clwrap.array._dispatch.folds import reduce

T = TypeVar("T")

_MOST_FACTS = 64
_COUNTING = Operation(
    "count",
    (Variable("x", BOOL), Variable("out", INT64, "out")),
    "out = clwrap_total;",
    Fold(INT64, "x", "a + b", "0"),
)


def count_true(x: Array) -> int:
    """This waits for the queue, unless the count is known."""
    return _remembered(x, _count)


def _count(x: Array) -> int:
    return int(read(reduce(x._layout.stream, _COUNTING, x.shape, [x], None, False)))


def check_indices(indices: Array, axis: int, length: int) -> None:
    """This waits for the queue, unless the indices are known to be in range."""
    layout = indices._layout
    if layout.dtype.kind not in "iu":
        raise IndexError(f"indices must be integers, got {layout.dtype}")
    if layout.size and not is_known_within(indices, -length, length):
        check_range(*bounds(indices), axis, length)


def is_known_within(x: Array, start: int, stop: int) -> bool:
    """Whether some integers are known to be from `start` up to `stop`. This never waits."""
    notes = x._values[0].notes
    known = notes and notes.facts.get(x._layout.dtype)
    return bool(known and start <= known[0] and known[1] < stop)


def bounds(x: Array) -> tuple[int, int]:
    """The least and the greatest of some integers. This waits, unless they are known."""
    return _remembered(x, _extremes)


def check_range(low: int, high: int, axis: int, length: int) -> None:
    if low < -length or high >= length:
        raise out_of_range(high if high >= length else low, axis, length)


def out_of_range(index: int, axis: int, length: int) -> IndexError:
    return IndexError(f"index {index} is out of range for axis {axis}, of length {length}")


def _extremes(x: Array) -> tuple[int, int]:
    facts = x._values[0].open_facts()
    wide = UINT64 if x.dtype == UINT64 else INT64
    pair = reduce(x._layout.stream, _bounding(wide), x.shape, [x], None, False)
    low, high = read(pair._lanes(wide, 2)).tolist()
    if x._layout.is_contiguous and x.nbytes == x._values[0].used:
        facts[x.dtype] = low, high
    return low, high


@cache
def _bounding(dtype: DType) -> Operation:
    name = c_name(dtype)
    pair, limit = Record(f"{name}2", 16), name.upper()
    combine = f"({name}2)(min(a.x, b.x), max(a.y, b.y))"
    nothing = f"({name}2)({limit}_MAX, {'0' if dtype == UINT64 else 'LONG_MIN'})"
    fold = Fold(pair, f"({name}2)(x)", combine, nothing)
    variables = (Variable("x", dtype), Variable("out", pair, "out"))
    return Operation(f"index_range_{dtype}", variables, "out = clwrap_total;", fold)


def _remembered(x: Array, find: Callable[[Array], T]) -> T:
    storage, offset = x._values
    # A write replaces the table, so what is found meanwhile goes with the old one.
    facts, key = storage.open_facts(), (find, x._layout, offset)
    found: T | None = facts.get(key)
    if found is None:
        if len(facts) >= _MOST_FACTS:
            facts.clear()
        found = facts[key] = find(x)
    return found
