"""The generator for products of matrices that are neither small nor thin."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from clwrap.array._core.array import Array, new_array
from clwrap.array._core.dtypes import DType, c_name, unsigned
from clwrap.array._core.stream import Layout, ceil_divide
from clwrap.array._generators.source import NARROW_LIMIT, Launch, kernel_text, with_defines

_GROUP = 256
_STEPS = 16
_SHORTEST_PART = 256
_PANEL_ROWS = 256
_PANEL_BYTES = 128


class Arithmetic(NamedTuple):
    """The names of the C functions for one dtype, and their definitions."""

    add: str
    multiply_add: str
    library: Sequence[str]


def run_matmul(left: Array, right: Array, arithmetic: Arithmetic) -> Array:
    """Multiply two stacks of matrices, each with three axes, of one dtype and in any layout.

    A small result with a long inner axis would leave most of a device idle, so that axis is cut
    into parts. The result's first axis has one term for each.
    """
    stream, key = left._layout.stream, (run_matmul, left._layout, right._layout)
    plan = stream.plans.get(key)
    launch, layout = plan or stream.remember(key, _plan(left._layout, right._layout, arithmetic))
    result = new_array(layout)
    arguments = (*left._values, *right._values, result._values[0], *launch.arguments)
    launch.submit(stream.queue, launch.size, *arguments, local_size=launch.group)
    return result


def _plan(left: Layout, right: Layout, arithmetic: Arithmetic) -> tuple[Launch, Layout]:
    stream, dtype, (batches, rows, depth), columns = (
        left.stream,
        left.dtype,
        left.shape,
        right.shape[2],
    )
    name = f"matmul_{dtype}"
    reach = max(high - low for low, high in (left.reach(), right.reach()))
    is_wide = stream.is_cpu or max(reach, rows, columns, depth) >= NARROW_LIMIT

    def build(template: str, group: int, **defines: Any) -> Any:
        defines |= {
            "KERNEL": f"kernel __attribute__((reqd_work_group_size({group}, 1, 1))) void {name}",
            "T": c_name(dtype),
            "index_t": "long" if is_wide else "int",
            "ADD": arithmetic.add,
            "MULTIPLY_ADD": arithmetic.multiply_add,
        }
        text = kernel_text("common") + kernel_text("matmul_common") + kernel_text(template)
        kernel = stream.kernel(name, "\n".join([*arithmetic.library, with_defines(text, defines)]))
        return kernel if stream.allows(kernel, group) else None

    kernel = None
    if not stream.is_cpu and stream.group == _GROUP:
        left_along = abs(left.strides[2]) <= abs(left.strides[1])
        right_along = abs(right.strides[1]) < abs(right.strides[2])
        for height in _sides(left, columns):
            width, group = height, _GROUP
            directions = {"LEFT_ALONG": left_along, "RIGHT_ALONG": right_along}
            if kernel := build("matmul_tiles", group, REACH=height // 16, **directions):
                break
    if kernel is None:
        height, width, group = _PANEL_ROWS, min(_PANEL_BYTES // dtype.itemsize, 32), 1
        vectors = _vectors(dtype, width // 2)
        kernel = build("matmul_panels", group, HEIGHT=height, WIDTH=width, **vectors)
    down, across = ceil_divide(rows, height), ceil_divide(columns, width)
    resident = max(2 * 128 // height, 2)  # groups that a compute unit can run at once
    wanted = max(resident * stream.compute_units // (batches * down * across), 1)
    chunk = max(_STEPS * ceil_divide(depth, wanted * _STEPS), _SHORTEST_PART)
    if stream.queue.device._quirks.cuts_long_loops_short:
        chunk = _SHORTEST_PART
    parts = ceil_divide(depth, chunk)
    arguments = (*left.strides, *right.strides, rows, columns, depth, chunk, batches, down, across)
    launch = Launch(
        stream, kernel.submit, parts * batches * down * across * group, group, arguments
    )
    return launch, stream.layout(dtype, (parts, batches, rows, columns))


def _vectors(dtype: DType, lanes: int) -> dict[str, Any]:
    """The types that matmul_panels.cl computes in."""
    if dtype.kind in "bc":
        return {"LANES": 1, "Vector": c_name(dtype)}
    lane = c_name(dtype if dtype.kind == "f" else unsigned(dtype))
    return {"LANES": lanes, "Lane": lane, "Vector": f"{lane}{lanes}"}


def _sides(left: Layout, columns: int) -> list[int]:
    """The sides that a group's square of results can have, the best first."""
    stream, itemsize, (batches, rows, depth) = left.stream, left.dtype.itemsize, left.shape
    sides = []
    for side in (128, 64, 32):
        fits = (
            side * max(itemsize, 4) <= 512
            and 2 * _STEPS * (side + 4) * itemsize < stream.local_bytes
        )
        groups = batches * ceil_divide(rows, side) * ceil_divide(columns, side)
        is_busy = groups * ceil_divide(depth, 4 * _SHORTEST_PART) >= stream.compute_units
        if fits and (side == 32 or (is_busy and min(rows, columns) > side // 2)):
            sides.append(side)
    return sides
