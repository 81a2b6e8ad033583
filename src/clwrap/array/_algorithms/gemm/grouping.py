"""Seeing a contraction of two tensors as a product of two stacks of matrices.

Each axis has a label, which is one character. Several axes can serve as one if their elements are
evenly spaced. An operand for which that fails must be copied, so the order of the axes matters.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from clwrap.array._core.layout import Shape

Lengths = dict[str, int]
Strides = dict[str, int]
Groups = tuple[str, str, str]
"""The labels that make the three axes of a stack of matrices."""

_NARROWEST = 8  # a matrix any narrower leaves most of a tile empty


class Grouping(NamedTuple):
    """The labels that make each axis of the product, from the slowest to the fastest."""

    batch: str
    rows: str
    depth: str
    columns: str

    @property
    def stacks(self) -> tuple[Groups, Groups, Groups]:
        """Those of the left operand, of the right one and of the result."""
        batch, rows, depth, columns = self
        return (batch, rows, depth), (batch, depth, columns), (batch, rows, columns)


def size_of(labels: Iterable[str], lengths: Lengths) -> int:
    return math.prod([lengths[label] for label in labels])


def plain_grouping(lengths: Lengths, left: Strides, right: Strides, output: str) -> Grouping:
    """In the output's order. It leaves out the axes of length 1."""
    kept = [label for label in output if lengths[label] != 1]
    return Grouping(
        batch="".join(label for label in kept if left[label] and right[label]),
        rows="".join(label for label in kept if not right[label]),
        depth="".join(label for label in lengths if lengths[label] != 1 and label not in output),
        columns="".join(label for label in kept if right[label] and not left[label]),
    )


def stack_strides(groups: Groups, lengths: Lengths, strides: Strides) -> Shape | None:
    """The strides of a tensor as a stack of matrices, if it is one that can be read quickly."""
    for group in groups:
        if any(strides[a] != lengths[b] * strides[b] for a, b in itertools.pairwise(group)):
            return None
    batch, row, column = (strides[group[-1]] if group else 0 for group in groups)
    is_interleaved = 0 < abs(batch) < min(abs(row), abs(column))
    return None if is_interleaved else (batch, row, column)


def best_grouping(
    plain: Grouping, lengths: Lengths, operands: list[Strides | None], is_any_order: bool
) -> Grouping:
    """The one that copies least. Of left, right and result, None is one that is copied anyway.

    A result that may be in any order of axes needs no copy.
    """

    def copied(grouping: Grouping) -> list[int]:
        left, right, result = (
            0
            if strides is not None and stack_strides(groups, lengths, strides)
            else size_of("".join(groups), lengths)
            for groups, strides in zip(grouping.stacks, operands, strict=True)
        )
        return [left + right, result] if is_any_order else [left + right + result]

    return min(_groupings(plain, lengths, [each for each in operands if each]), key=copied)


def _groupings(plain: Grouping, lengths: Lengths, operands: list[Strides]) -> Iterator[Grouping]:
    def in_memory_order(group: str, strides: Strides) -> str:
        return "".join(sorted(group, key=lambda label: -abs(strides[label])))

    orders = [
        dict.fromkeys([group, *(in_memory_order(group, each) for each in operands)])
        for group in plain
    ]
    for batch, rows, depth, columns in itertools.product(*orders):
        yield Grouping(batch, rows, depth, columns)
        # An axis of one operand alone can also count matrices, while the other's repeats.
        for cut in range(1, len(rows)):
            if size_of(rows[cut:], lengths) >= _NARROWEST:
                yield Grouping(batch + rows[:cut], rows[cut:], depth, columns)
        for cut in range(1, len(columns)):
            if size_of(columns[cut:], lengths) >= _NARROWEST:
                yield Grouping(batch + columns[:cut], rows, depth, columns[cut:])
