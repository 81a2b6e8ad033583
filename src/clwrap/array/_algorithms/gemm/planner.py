"""The planner for `out = alpha * (left @ right) + beta * out`, on stacks of matrices in any layout.

A work group computes one block of one result. A small result with a long inner axis would leave
most of a device idle, so that axis is then cut into parts, and a second launch adds them up.
"""

from __future__ import annotations

import math
from functools import lru_cache
from typing import NamedTuple

from clwrap.array._algorithms.gemm.arithmetic import Conjugates, arithmetic
from clwrap.array._codegen.indexer import NARROW_LIMIT
from clwrap.array._codegen.template import KernelSource, kernel_source, template
from clwrap.array._core.dtypes import DType, c_name, real_part, unsigned
from clwrap.array._core.integers import ceil_divide, ceil_power_of_two
from clwrap.array._core.layout import OperandLayout
from clwrap.array._core.limits import Limits
from clwrap.array._planning.plan import Launch, Plan, Scratch

_SHORTEST_PART = 256
_LONGEST_UNCUT = 512
_ITEMS_PER_UNIT = 512  # that keep a GPU's compute unit busy
_REGISTER_BYTES = 256  # for a work item's results
_PARTS_PER_LANE = 8
_PANEL_ROWS = 256
_PANEL_BYTES = 128

# The operands, and then the scratch memory.
_LEFT, _RIGHT, _OUT, _ALPHA, _BETA, _PARTS = range(6)
_GIVEN = 5


class _Sizes(NamedTuple):
    batches: int
    rows: int
    columns: int
    depth: int
    """The length of the inner axis."""

    def blocks(self, height: int, width: int) -> int:
        return self.batches * ceil_divide(self.rows, height) * ceil_divide(self.columns, width)


class _Strides(NamedTuple):
    batch: int
    row: int
    column: int

    def transposed(self) -> _Strides:
        return _Strides(self.batch, self.column, self.row)


class _Grid(NamedTuple):
    """How the work groups share the work."""

    blocks_down: int
    blocks_across: int
    chunk: int
    """The length of a part of the inner axis."""


class _SumArguments(NamedTuple):
    batches: int
    rows: int
    columns: int
    parts: int
    lanes: int


class _Product(NamedTuple):
    """The problem as the kernels see it."""

    inputs: tuple[int, int]
    conjugates: Conjugates
    left: _Strides
    right: _Strides
    out: _Strides
    sizes: _Sizes

    def transposed(self) -> _Product:
        """The same work, as `out.T = right.T @ left.T`."""
        batches, rows, columns, depth = self.sizes
        return _Product(
            inputs=(self.inputs[1], self.inputs[0]),
            conjugates=(self.conjugates[1], self.conjugates[0]),
            left=self.right.transposed(),
            right=self.left.transposed(),
            out=self.out.transposed(),
            sizes=_Sizes(batches, rows=columns, columns=rows, depth=depth),
        )


class _Method(NamedTuple):
    """How a group computes a block of `height` by `width` results."""

    template: str
    group: int
    height: int
    width: int
    chunk: int
    defines: dict[str, object]


class _Tiling(NamedTuple):
    """A shape for matmul_tiles.cl: a group's work items and each one's results, in powers of 2."""

    items_down: int
    items_across: int
    item_rows: int
    item_columns: int
    steps: int = 16

    @property
    def group(self) -> int:
        return self.items_down * self.items_across

    @property
    def height(self) -> int:
        return self.items_down * self.item_rows

    @property
    def width(self) -> int:
        return self.items_across * self.item_columns

    @property
    def run(self) -> int:
        return min(self.item_rows, self.item_columns, 4)

    @property
    def local_elements(self) -> int:
        return self.steps * (self.height + self.width + 2 * self.run)


# The fastest on an H100, of about thirty. The comments give a block's size.
_LARGE = _Tiling(16, 8, 8, 8)  # 128 x 64
_MEDIUM = _Tiling(16, 8, 4, 8)  # 64 x 64
_SMALL = _Tiling(8, 8, 4, 4)  # 32 x 32
_FEW_COLUMNS = _Tiling(8, 8, 4, 2)  # 32 x 16
_FEW_ROWS = _Tiling(8, 8, 2, 4)  # 16 x 32


def plan_gemm(
    limits: Limits,
    left: OperandLayout,
    right: OperandLayout,
    out: OperandLayout,
    reads_out: bool,
    conjugates: Conjugates = (False, False),
) -> Plan:
    """The operands are left, right, out, alpha and beta. `reads_out` is False if beta is 0."""
    size = math.prod(out.shape)
    if not size:
        return Plan(_GIVEN)
    dtype = out.dtype
    batches, rows, columns = out.shape
    sizes = _Sizes(batches, rows, columns, depth=left.shape[-1])
    left_strides, right_strides, out_strides = (_Strides(*x.strides) for x in (left, right, out))
    product = _Product((_LEFT, _RIGHT), conjugates, left_strides, right_strides, out_strides, sizes)
    if abs(product.out.row) < abs(product.out.column):  # the kernels write along rows
        product = product.transposed()
    method = _panels(limits, product, dtype) if limits.is_cpu else _tiles(limits, product, dtype)
    parts = max(ceil_divide(sizes.depth, method.chunk), 1)

    extents = [high - low for low, high in (left.reach(), right.reach(), out.reach())]
    strides = [abs(stride) for stride in (*left.strides, *right.strides, *out.strides)]
    is_wide = limits.is_cpu or max(*extents, *strides, *sizes) >= NARROW_LIMIT
    index_type = "long" if is_wide else "int"

    def code(templates: tuple[str, ...], group: int, **defines: object) -> KernelSource:
        return _source(templates, group, dtype, product.conjugates, index_t=index_type, **defines)

    batches, rows, columns, _ = product.sizes
    grid = _Grid(ceil_divide(rows, method.height), ceil_divide(columns, method.width), method.chunk)
    groups = parts * batches * grid.blocks_down * grid.blocks_across

    def multiply_into(target: int, target_strides: _Strides, reads_target: bool) -> Launch:
        kernel = code(
            (method.template, "matmul"),
            method.group,
            HEIGHT=method.height,
            WIDTH=method.width,
            READS_OUT=reads_target,
            OUT_DENSE=target_strides.column == 1,
            **method.defines,
        )
        arguments = (*product.left, *product.right, *target_strides, *product.sizes, *grid)
        return Launch(kernel, groups, (*product.inputs, target, _ALPHA, _BETA), arguments)

    if parts == 1:
        return Plan(_GIVEN, [multiply_into(_OUT, product.out, reads_out)])
    lanes = min(ceil_power_of_two(ceil_divide(parts, _PARTS_PER_LANE)), limits.group)
    multiply = multiply_into(_PARTS, _Strides(rows * columns, columns, 1), reads_target=False)
    add_up = Launch(
        code(("matmul_sum",), limits.group, READS_OUT=reads_out),
        ceil_divide(size * lanes, limits.group),
        (_PARTS, _OUT, _BETA),
        (*product.out, *_SumArguments(batches, rows, columns, parts, lanes)),
    )
    return Plan(_GIVEN, [multiply, add_up], [Scratch(parts * size * dtype.itemsize)])


@lru_cache(maxsize=256)  # a factorisation has hundreds of products, and few kernels
def _source(
    templates: tuple[str, ...], group: int, dtype: DType, conjugates: Conjugates, **more: object
) -> KernelSource:
    functions = arithmetic(dtype, conjugates)
    defines = {
        "T": c_name(dtype),
        "Real": c_name(real_part(dtype)),
        "IS_COMPLEX": dtype.kind == "c",
        "ADD": functions.add,
        "MULTIPLY": functions.multiply,
        "MULTIPLY_ADD": functions.multiply_add,
    }
    text = "".join(template(__file__, each) for each in ("matmul_common", *templates))
    return kernel_source(f"{templates[0]}_{dtype}", text, group, defines | more, functions.library)


def _chunk(limits: Limits, depth: int, parts: int) -> int:
    """The length of a part, for an inner axis that is cut into at most so many."""
    if limits.quirks.cuts_long_loops_short:
        return _SHORTEST_PART
    whole_tiles = 16 * ceil_divide(depth, 16 * parts)
    return max(whole_tiles, _SHORTEST_PART)


def _panels(limits: Limits, product: _Product, dtype: DType) -> _Method:
    width = min(_PANEL_BYTES // dtype.itemsize, 32)
    parts = max(2 * limits.compute_units // product.sizes.blocks(_PANEL_ROWS, width), 1)
    defines: dict[str, object] = {"TILED": False, "LANES": 1, "Vector": c_name(dtype)}
    if dtype.kind not in "bc":
        lane, lanes = c_name(dtype if dtype.kind == "f" else unsigned(dtype)), width // 2
        defines |= {"LANES": lanes, "Lane": lane, "Vector": f"{lane}{lanes}"}
    chunk = _chunk(limits, product.sizes.depth, parts)
    return _Method("matmul_panels", 1, _PANEL_ROWS, width, chunk, defines)


def _tiles(limits: Limits, product: _Product, dtype: DType) -> _Method:
    left, right, sizes = product.left, product.right, product.sizes
    tiling = _fitted(_best_tiling(limits, sizes), limits, dtype.itemsize)
    items = tiling.group * sizes.blocks(tiling.height, tiling.width)
    parts = _ITEMS_PER_UNIT * limits.compute_units // items
    if parts < 3 or sizes.depth <= _LONGEST_UNCUT:  # the second launch would cost more
        parts = 1
    # Whether a matrix's memory goes along the inner axis, and does so without gaps.
    left_along = abs(left.column) <= abs(left.row)
    right_along = abs(right.row) < abs(right.column)
    defines: dict[str, object] = {
        "TILED": True,
        "ITEMS_DOWN": tiling.items_down,
        "ITEMS_ACROSS": tiling.items_across,
        "ITEM_ROWS": tiling.item_rows,
        "ITEM_COLUMNS": tiling.item_columns,
        "STEPS": tiling.steps,
        "RUN": tiling.run,
        "LEFT_ALONG": left_along,
        "RIGHT_ALONG": right_along,
        "LEFT_DENSE": (left.column if left_along else left.row) == 1,
        "RIGHT_DENSE": (right.row if right_along else right.column) == 1,
    }
    chunk = _chunk(limits, sizes.depth, parts)
    return _Method("matmul_tiles", tiling.group, tiling.height, tiling.width, chunk, defines)


def _best_tiling(limits: Limits, sizes: _Sizes) -> _Tiling:
    """Larger blocks load less, but they must be filled, and be enough to go round."""
    if sizes.columns <= _FEW_COLUMNS.width:
        return _FEW_COLUMNS
    if sizes.rows <= _FEW_ROWS.height:
        return _FEW_ROWS
    blocks = sizes.blocks(_MEDIUM.height, _MEDIUM.width)
    is_busy = blocks * ceil_divide(sizes.depth, _LONGEST_UNCUT) >= limits.compute_units
    if min(sizes.rows, sizes.columns) <= _SMALL.width or not is_busy:
        return _SMALL
    if sizes.rows >= 4 * _LARGE.height and blocks >= 24 * limits.compute_units:
        return _LARGE
    return _MEDIUM


def _fitted(tiling: _Tiling, limits: Limits, itemsize: int) -> _Tiling:
    """Shrink a tiling until the device has the registers, work items and local memory for it."""
    while tiling.item_rows * tiling.item_columns * itemsize > _REGISTER_BYTES:
        if tiling.item_rows >= tiling.item_columns:
            tiling = tiling._replace(item_rows=tiling.item_rows // 2)
        else:
            tiling = tiling._replace(item_columns=tiling.item_columns // 2)
    while tiling.group > limits.group:
        if tiling.items_down > tiling.items_across:
            tiling = tiling._replace(items_down=tiling.items_down // 2)
        else:
            tiling = tiling._replace(items_across=tiling.items_across // 2)
    while tiling.local_elements * itemsize > limits.local_bytes and tiling.steps > 1:
        tiling = tiling._replace(steps=tiling.steps // 2)
    return tiling
