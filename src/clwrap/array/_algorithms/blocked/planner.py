"""The planners for LU, Cholesky and QR, in place, on stacks of matrices that are stored by columns.

One work group factorises a narrow panel of each matrix, and matrix products apply that to the rest.
A whole factorisation is one plan, so a repeated call costs Python nothing but its launches.
Where a kernel takes one `stride`, that is the distance between the columns.
"""

from __future__ import annotations

from collections.abc import Iterator

from clwrap.array._algorithms.blocked.blocks import Block, BlockPlan, whole
from clwrap.array._codegen.template import KernelSource
from clwrap.array._core.dtypes import INT32
from clwrap.array._core.integers import ceil_divide
from clwrap.array._core.layout import OperandLayout
from clwrap.array._core.limits import Limits
from clwrap.array._planning.plan import Plan, Scratch

_PANEL = 16
"""The columns that one group factorises, in LU and QR."""
_BAND = 128
"""The columns whose panels update the rest of the matrix together, in one product."""
_TRIANGLE = 32
"""The most rows of a triangle that is kept in local memory."""
_RUN_BYTES = 32
"""How much of a long column a work item loads at once."""
_SHORT_PANEL_GROUP = 64


def plan_lu(limits: Limits, a: OperandLayout, pivots: OperandLayout, failed: OperandLayout) -> Plan:
    """Eliminate with partial pivoting. Columns beyond the square become the system's solutions.

    `pivots` gets U's diagonal as a row, with the sign changed where rows were exchanged. `failed`
    is set where one of those is zero.
    """
    plan = BlockPlan(limits, a.dtype, given=3)
    matrix, diagonal, flags = whole(0, a), whole(1, pivots), 2
    n, width = matrix.rows, _panel_width(plan)
    swaps = plan.add(Scratch(matrix.count * width * INT32.itemsize))
    strides = matrix.batch_stride, matrix.column_stride
    for start, stop in _spans(0, n, _BAND):
        # Within a band, a panel and its rows of U are brought up to date only when their turn comes
        # (Crout's order). Earlier bands of L are not needed again, so their rows stay in place.
        for left, right in _spans(start, stop, width):
            panel, done = matrix[left:, left:right], left - start
            plan.subtract_product(matrix[left:, start:left], matrix[start:left, left:right], panel)
            corner = plan.operand(panel)
            plan.launch(
                _panel_kernel(plan, "lu_panel", panel.rows, limits.group),
                matrix.count,
                (corner, plan.operand(diagonal[:, left:]), swaps, flags),
                *(*strides, diagonal.batch_stride, panel.rows, panel.columns, done),
            )
            if beyond := matrix.columns - right:
                across = ceil_divide(beyond, limits.group // width)
                plan.launch(
                    plan.kernel("lu_rows", group=limits.group, WIDTH=width),
                    matrix.count * across,
                    (corner, swaps),
                    *(*strides, panel.columns, beyond, done, across),
                )
        lower, upper = matrix[stop:, start:stop], matrix[start:stop, stop:]
        plan.subtract_product(lower, upper, matrix[stop:, stop:])
    if matrix.columns > n:
        _solve_upper(plan, matrix[:, :n], matrix[:, n:])
    return plan


def _solve_upper(plan: BlockPlan, upper: Block, x: Block) -> None:
    if upper.rows <= _triangle_width(plan):
        return _substitute(plan, upper[::-1, ::-1], x[::-1, :])  # backwards, it is a lower one
    half = _half(plan, upper.rows)
    _solve_upper(plan, upper[half:, half:], x[half:, :])
    plan.subtract_product(upper[:half, half:], x[half:, :], x[:half, :])
    _solve_upper(plan, upper[:half, :half], x[:half, :])


def _substitute(plan: BlockPlan, lower: Block, x: Block) -> None:
    group, width = plan.limits.group, _triangle_width(plan)
    across = ceil_divide(x.columns, group // width)
    is_conjugated = lower.is_conjugated and plan.dtype.kind == "c"
    plan.launch(
        plan.kernel("substitute", group=group, WIDTH=width, CONJUGATED=is_conjugated),
        x.count * across,
        (plan.operand(lower), plan.operand(x)),
        *(*lower.strides, *x.strides, x.rows, x.columns, across),
    )


def plan_cholesky(limits: Limits, a: OperandLayout, failed: OperandLayout) -> Plan:
    """Replace the lower triangle by its factor. The rest has no effect, and is left undefined.

    `failed` is set where a matrix is not positive definite.
    """
    plan = BlockPlan(limits, a.dtype, given=2)
    matrix, flags, width = whole(0, a), 1, _triangle_width(plan)

    def factorise(columns: Block) -> None:
        """Some columns from the diagonal down, which all earlier ones have been applied to."""
        n = columns.columns
        if n > width:
            half = _half(plan, n)
            factorise(columns[:, :half])
            lower, rest = columns[half:, :half], columns[half:, half:]
            plan.subtract_product(lower, lower[: rest.columns, :].adjoint(), rest)
            return factorise(rest)
        plan.launch(
            plan.kernel("cholesky_block", group=limits.group, WIDTH=width),
            columns.count,
            (plan.operand(columns), flags),
            *(columns.batch_stride, columns.column_stride, n),
        )
        if columns.rows > n:
            _substitute(plan, columns[:n, :].conjugated(), columns[n:, :].transposed())

    factorise(matrix)
    return plan


def plan_qr(limits: Limits, a: OperandLayout, v: OperandLayout, z: OperandLayout) -> Plan:
    """Replace the upper triangle by R. What is below is left undefined.

    v and z start as zeros, with a column for each reflector. Q is the product of `I - v @ z.H` over
    their bands (the WY form of Bischof and Van Loan).
    """
    plan = BlockPlan(limits, a.dtype, given=3)
    matrix, vs, zs = whole(0, a), whole(1, v), whole(2, z)
    width, group = _panel_width(plan), _qr_group(plan)
    weights = plan.scratch(matrix.count, min(_BAND, vs.columns), matrix.columns)
    for start, stop in _spans(0, vs.columns, _BAND):
        for left, right in _spans(start, stop, width):
            panel, own_v, own_z = (each[left:, left:right] for each in (matrix, vs, zs))
            plan.launch(
                _panel_kernel(plan, "qr_panel", panel.rows, group),
                matrix.count,
                map(plan.operand, (panel, own_v, own_z)),
                *(matrix.batch_stride, vs.batch_stride, matrix.column_stride),
                *(panel.rows, panel.columns),
            )
            # The band's z stands for all its reflectors so far, so it is reflected too.
            _reflect(plan, own_z, own_v, matrix[left:, right:stop], weights)
            _reflect(plan, own_z, own_v, zs[left:, start:left], weights)
        band_v, band_z = vs[start:, start:stop], zs[start:, start:stop]
        _reflect(plan, band_z, band_v, matrix[start:, stop:], weights)
    return plan


def plan_times_q(
    limits: Limits, is_identity: bool, v: OperandLayout, z: OperandLayout, x: OperandLayout
) -> Plan:
    """Replace x by `Q @ x`. If x is known to be the identity's first columns, that is less work."""
    plan = BlockPlan(limits, x.dtype, given=3)
    vs, zs, matrix = whole(0, v), whole(1, z), whole(2, x)
    weights = plan.scratch(matrix.count, min(_BAND, vs.columns), matrix.columns)
    for start, stop in reversed(list(_spans(0, vs.columns, _BAND))):
        changed = matrix[start:, start:] if is_identity else matrix[start:, :]
        _reflect(plan, vs[start:, start:stop], zs[start:, start:stop], changed, weights)
    return plan


def _reflect(plan: BlockPlan, left: Block, right: Block, x: Block, scratch: Block) -> None:
    """`x -= left @ right.H @ x`."""
    weights = scratch[: right.columns, : x.columns]
    plan.multiply(right.adjoint(), x, weights)
    plan.subtract_product(left, weights, x)


def _spans(start: int, stop: int, step: int) -> Iterator[tuple[int, int]]:
    return ((first, min(first + step, stop)) for first in range(start, stop, step))


def _half(plan: BlockPlan, length: int) -> int:
    """Where to cut a triangle, so that all of its smallest ones but the last are whole."""
    width = _triangle_width(plan)
    return width * ceil_divide(length, 2 * width)


def _panel_width(plan: BlockPlan) -> int:
    return min(_PANEL, plan.limits.group)


def _panel_kernel(plan: BlockPlan, name: str, rows: int, group: int) -> KernelSource:
    """Work items and loads that a short panel has no rows for would only slow it down."""
    if rows <= 2 * _SHORT_PANEL_GROUP:
        group = min(group, _SHORT_PANEL_GROUP)
    run = 2 if rows <= 2 * group else max(_RUN_BYTES // plan.dtype.itemsize, 2)
    return plan.kernel("panel", name, group=group, WIDTH=_panel_width(plan), RUN=run)


def _qr_group(plan: BlockPlan) -> int:
    """The largest for which qr_panel.cl has the local memory."""
    width, group = _panel_width(plan), plan.limits.group
    elements = plan.limits.local_bytes // plan.dtype.itemsize
    while group > width and (width + 3) * (group + width) > elements:
        group //= 2
    return group


def _triangle_width(plan: BlockPlan) -> int:
    limits, width = plan.limits, min(_TRIANGLE, plan.limits.group)
    fits = (width * width + limits.group) * plan.dtype.itemsize <= limits.local_bytes
    return width if fits else width // 2
