"""Blocks of matrices, and a plan that is written in terms of them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache

from clwrap.array._algorithms.gemm.planner import plan_gemm
from clwrap.array._codegen.loop import COMPLEX_HEADER, macros_for
from clwrap.array._codegen.operands import Uniform
from clwrap.array._codegen.template import KernelSource, kernel_source, numbers_template, template
from clwrap.array._core.dtypes import DType, c_name, real_part
from clwrap.array._core.layout import OperandLayout
from clwrap.array._core.limits import Limits
from clwrap.array._planning.plan import Constant, Plan, Scratch, Shifted


@dataclass(frozen=True)
class Block:
    """The same part of each matrix in a stack. `block[rows, columns]` takes two plain slices."""

    operand: int
    count: int
    rows: int
    columns: int
    batch_stride: int
    row_stride: int
    column_stride: int
    start: int = 0
    is_conjugated: bool = False

    def __getitem__(self, index: tuple[slice, slice]) -> Block:
        rows, columns = range(self.rows)[index[0]], range(self.columns)[index[1]]
        return replace(
            self,
            rows=len(rows),
            columns=len(columns),
            row_stride=rows.step * self.row_stride,
            column_stride=columns.step * self.column_stride,
            start=self.start + rows.start * self.row_stride + columns.start * self.column_stride,
        )

    @property
    def strides(self) -> tuple[int, int, int]:
        return self.batch_stride, self.row_stride, self.column_stride

    def transposed(self) -> Block:
        return replace(
            self,
            rows=self.columns,
            columns=self.rows,
            row_stride=self.column_stride,
            column_stride=self.row_stride,
        )

    def conjugated(self) -> Block:
        return replace(self, is_conjugated=not self.is_conjugated)

    def adjoint(self) -> Block:
        return self.transposed().conjugated()


def whole(operand: int, layout: OperandLayout) -> Block:
    """All of a stack of matrices."""
    count, rows, columns = layout.shape
    batch_stride, row_stride, column_stride = layout.strides
    return Block(operand, count, rows, columns, batch_stride, row_stride, column_stride)


class BlockPlan(Plan):
    """A plan whose steps are products of blocks, and the kernels of this folder."""

    def __init__(self, limits: Limits, dtype: DType, given: int) -> None:
        super().__init__(given)
        self.limits, self.dtype = limits, dtype
        self._factors = {x: self.add(Constant(Uniform(dtype, x)._values)) for x in (-1, 0, 1)}
        self._partial_sums = self.add(Scratch(1))

    def scratch(self, count: int, rows: int, columns: int) -> Block:
        operand = self.add(Scratch(count * rows * columns * self.dtype.itemsize))
        return Block(operand, count, rows, columns, rows * columns, 1, rows)

    def operand(self, block: Block) -> int:
        """The number of an operand that starts where a block does."""
        return self.add(Shifted(block.operand, block.start)) if block.start else block.operand

    def kernel(self, *templates: str, group: int, **defines: object) -> KernelSource:
        """The last template names it."""
        return _source(templates, self.dtype, group, **defines)

    def multiply(self, left: Block, right: Block, out: Block) -> None:
        """`out = left @ right`."""
        self._gemm(1, left, right, 0, out)

    def subtract_product(self, left: Block, right: Block, out: Block) -> None:
        """`out -= left @ right`. Any of the three may be empty."""
        if left.columns:
            self._gemm(-1, left, right, 1, out)

    def _gemm(self, alpha: int, left: Block, right: Block, beta: int, out: Block) -> None:
        if not out.rows or not out.columns:
            return
        layouts = self._layout(left), self._layout(right), self._layout(out)
        conjugates = left.is_conjugated, right.is_conjugated
        product = plan_gemm(self.limits, *layouts, bool(beta), conjugates)
        operands = [self.operand(each) for each in (left, right, out)]
        operands += [self._factors[alpha], self._factors[beta], self._partial_sums]
        # With scratch memory of their own, the products would hold hundreds of blocks at once.
        for scratch in product.own:
            place = self._partial_sums - len(self.given)
            self.own[place] = max(self.own[place], scratch)
        self.include(Plan(len(operands), product.launches), operands)

    def _layout(self, block: Block) -> OperandLayout:
        shape = block.count, block.rows, block.columns
        return OperandLayout("memory", self.dtype, shape, block.strides)


@lru_cache(maxsize=256)
def _source(
    templates: tuple[str, ...], dtype: DType, group: int, **defines: object
) -> KernelSource:
    text = numbers_template() + "".join(template(__file__, each) for each in templates)
    types = macros_for(dtype) | {"Real": c_name(real_part(dtype))}
    headers = [COMPLEX_HEADER] if dtype.kind == "c" else []
    return kernel_source(f"{templates[-1]}_{dtype}", text, group, types | defines, headers)
