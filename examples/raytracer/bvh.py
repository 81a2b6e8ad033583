"""Builds a bounding volume hierarchy: a tree of boxes, which bvh.cl walks."""

from typing import NamedTuple

import numpy as np

import clwrap as cl

Node = cl.struct(
    "Node",
    low="float3",
    high="float3",
    skip="int",  # the node after this one's subtree; its first child is simply the next node
    first="int",  # a leaf's triangles, as a range in `members`
    count="int",
)

LEAF_SIZE = 4


class Bvh(NamedTuple):
    nodes: np.ndarray
    members: np.ndarray


def build_bvh(low: np.ndarray, high: np.ndarray) -> Bvh:
    """The tree over triangles with these bounding boxes, in depth-first order."""
    nodes = np.zeros(2 * len(low), Node)
    members = np.arange(len(low), dtype=np.int32)

    def add_subtree(index: int, first: int, end: int) -> int:
        """Fill in the nodes for `members[first:end]` from `index` on. Returns the next free one."""
        chosen = members[first:end]
        lows, highs = low[chosen], high[chosen]
        if len(chosen) <= LEAF_SIZE:
            skip, count = index + 1, len(chosen)
        else:
            centres = lows + highs
            order = np.argsort(centres[:, np.ptp(centres, axis=0).argmax()])
            members[first:end] = chosen[order]
            middle = first + _cheapest_split(lows[order], highs[order])
            skip, count = add_subtree(add_subtree(index + 1, first, middle), middle, end), 0
        nodes[index] = (lows.min(axis=0), highs.max(axis=0), skip, first, count)
        return skip

    return Bvh(nodes[: add_subtree(0, 0, len(low))], members)


def _cheapest_split(low: np.ndarray, high: np.ndarray) -> int:
    """How many boxes go left. A ray hits a side in proportion to its surface area."""
    left, right = _prefix_costs(low, high), _prefix_costs(low[::-1], high[::-1])
    return int(np.argmin(left + right[::-1])) + 1


def _prefix_costs(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    x, y, z = (np.maximum.accumulate(high[:-1]) - np.minimum.accumulate(low[:-1])).T
    return (x * y + y * z + z * x) * np.arange(1, len(low))
