"""How many work items share a small matrix, and the launches of its factorisations.

Inputs are stacks of shape (count, m, n) in any view, and results are contiguous.
"""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import numpy as np

from clwrap.array._codegen.loop import COMPLEX_HEADER, macros_for
from clwrap.array._codegen.template import KernelSource, kernel_source, numbers_template, template
from clwrap.array._core.dtypes import FLOAT32, DType, c_name, real_part
from clwrap.array._core.integers import ceil_divide, ceil_power_of_two, floor_power_of_two
from clwrap.array._core.layout import OperandLayout, Shape, dense_strides
from clwrap.array._core.limits import Limits
from clwrap.array._planning.plan import Plan, Scratch, Table

_LENGTH_STEP = 8  # one kernel serves all the lengths that round up to one multiple of this
_FEWEST_FIXED = 1024  # matrices that are worth a build for their exact shape
_MOST_FIXED_BYTES = 400  # of a matrix and what goes with it, for all to stay in registers
_LEAST_BYTES_FOR_LIGHT_TEAMS = 64  # from 4 x 4 floats
_WIDEST_TEAM = 32
_BATCH = 4  # rows that an item of a team turns at once
_GROUP, _CPU_GROUP = 64, 16
_ITEMS_PER_UNIT = 512  # fewer leave a compute unit idle, so larger teams are quicker
_BYTES_PER_ITEM = 96  # of local memory. More would leave room for too few items.


class _Work(NamedTuple):
    """What a kernel asks of its team."""

    copies: int = 1
    """The arrays like its matrix that it keeps."""
    is_light: bool = False
    """Its stores take most time, and on a GPU those of a team are better coalesced."""
    is_by_columns: bool = False
    """One item works down each column."""
    is_by_pairs: bool = False
    """It turns pairs of columns, which `down` shares out."""


class Teams(NamedTuple):
    """As team.cl has them."""

    rows: int
    columns: int
    is_fixed: bool
    down: int
    across: int
    group: int

    def groups_for(self, count: int) -> int:
        return ceil_divide(count * self.down * self.across, self.group)


def _rounded(length: int) -> int:
    return ceil_divide(length, _LENGTH_STEP) * _LENGTH_STEP


def workspace_bytes(dtype: DType, rows: int, columns: int, copies: int) -> int:
    """The most that a team needs for so many arrays like its matrix, and a few vectors."""
    return (_rounded(rows) + 3) * (copies * _rounded(columns) + 2) * dtype.itemsize


def _teams(limits: Limits, dtype: DType, shape: Shape, work: _Work) -> Teams:
    count, rows, columns = shape
    nbytes = rows * columns * work.copies * dtype.itemsize
    prefers_team = work.is_light and not limits.is_cpu and nbytes >= _LEAST_BYTES_FOR_LIGHT_TEAMS
    group = min(limits.group, _CPU_GROUP if limits.is_cpu else _GROUP)
    if count >= _FEWEST_FIXED and nbytes <= _MOST_FIXED_BYTES and not prefers_team:
        return Teams(rows, columns, is_fixed=True, down=1, across=1, group=group)
    nbytes = workspace_bytes(dtype, rows, columns, work.copies)
    rows, columns = _rounded(rows), _rounded(columns)
    if limits.is_cpu or nbytes > limits.local_bytes:
        return Teams(rows, columns, is_fixed=False, down=1, across=1, group=1)

    across = ceil_power_of_two(columns)
    if count * across < limits.compute_units * _ITEMS_PER_UNIT:
        size = across * floor_power_of_two(rows // 2)
    else:
        size = floor_power_of_two(nbytes // _BYTES_PER_ITEM)
    size = min(size, limits.group)
    across = min(across, size)
    if work.is_by_pairs:  # on an H100, the widths between these two were slower
        across = min(across, 2 if size <= _WIDEST_TEAM else _WIDEST_TEAM // 2)
    elif not work.is_by_columns:
        across = min(across, _WIDEST_TEAM)
    down = 1 if work.is_by_columns else size // across
    teams = floor_power_of_two(min(group // (down * across), limits.local_bytes // nbytes))
    return Teams(rows, columns, False, down, across, teams * down * across)


@cache
def _kernel(name: str, source: str, dtype: DType, teams: Teams, **options: int) -> KernelSource:
    real = real_part(dtype)
    defines = {
        **macros_for(dtype),
        "Real": c_name(real),
        "LIMIT(name)": "FLT_##name" if real == FLOAT32 else "DBL_##name",
        **{field.upper(): value for field, value in teams._asdict().items() if field != "group"},
        **options,
    }
    text = numbers_template() + template(__file__, "team") + template(__file__, source)
    headers = [COMPLEX_HEADER] if dtype.kind == "c" else []
    return kernel_source(f"small_{name}_{dtype}", text, teams.group, defines, headers)


def _eliminate(
    plan: Plan,
    limits: Limits,
    a: OperandLayout,
    b_columns: int,
    b_strides: tuple[int, ...],
    operands: tuple[int, ...],
) -> Plan:
    """Many columns of b are cut into parts, and each part's team factorises the matrix again."""
    count, n, _ = a.shape
    problems = count * ceil_divide(max(b_columns, 1), n)
    teams = _teams(limits, a.dtype, (problems, n, n), _Work(copies=2 if b_columns > 1 else 1))
    width = b_columns if b_columns <= 1 else max(teams.columns, 2)
    parts = ceil_divide(b_columns, width) if width else 1
    kernel = _kernel("solve" if width else "pivots", "eliminate", a.dtype, teams, WIDTH=width)
    lengths = count, n, b_columns, parts
    plan.launch(kernel, teams.groups_for(count * parts), operands, *lengths, *a.strides, *b_strides)
    return plan


def plan_solve(limits: Limits, a: OperandLayout, b: OperandLayout) -> Plan:
    """The operands are a, b, x and the flags."""
    return _eliminate(Plan(4), limits, a, b.shape[2], b.strides, (0, 1, 2, 3))


def plan_invert(limits: Limits, a: OperandLayout) -> Plan:
    """The operands are a, its inverses and the flags."""
    plan, n = Plan(3), a.shape[1]
    identity = plan.add(Table(np.identity, (n, a.dtype)))
    return _eliminate(plan, limits, a, n, (0, n, 1), (0, identity, 1, 2))


def plan_pivots(limits: Limits, a: OperandLayout) -> Plan:
    """The operands are a and its pivots."""
    return _eliminate(Plan(2), limits, a, 0, (0, 0, 0), (0, 0, 1, 1))


def plan_cholesky(limits: Limits, a: OperandLayout) -> Plan:
    """The operands are a, its factors and the flags."""
    plan, (count, n, _) = Plan(3), a.shape
    teams = _teams(limits, a.dtype, a.shape, _Work(is_light=True))
    kernel = _kernel("cholesky", "cholesky", a.dtype, teams)
    plan.launch(kernel, teams.groups_for(count), plan.given, count, n, *a.strides)
    return plan


def plan_qr(limits: Limits, a: OperandLayout, is_complete: bool, has_q: bool, has_r: bool) -> Plan:
    """The operands are a, Q and R. Any array can stand for a factor that is not wanted."""
    plan, (count, m, n) = Plan(3), a.shape
    is_complete = is_complete and m > n
    work = _Work(is_light=True, is_by_columns=True)
    teams = _teams(limits, a.dtype, (count, m, m if is_complete else n), work)
    if teams.is_fixed:
        teams = teams._replace(columns=n)
    kernel = _kernel(
        "qr", "householder", a.dtype, teams, IS_COMPLETE=is_complete, HAS_Q=has_q, HAS_R=has_r
    )
    plan.launch(kernel, teams.groups_for(count), plan.given, *a.shape, *a.strides)
    return plan


def _jacobi(
    plan: Plan,
    limits: Limits,
    name: str,
    a: OperandLayout,
    has_vectors: bool,
    operands: tuple[int, ...],
) -> None:
    teams = _teams(limits, a.dtype, a.shape, _Work(copies=1 + has_vectors, is_by_pairs=True))
    kernel = _kernel(
        name,
        "jacobi",
        a.dtype,
        teams,
        IS_HERMITIAN=name == "eigh",
        HAS_VECTORS=has_vectors,
        BATCH=1 if teams.across == 1 else _BATCH,
    )
    plan.launch(kernel, teams.groups_for(a.shape[0]), operands, *a.shape, *a.strides)


def plan_eigh(limits: Limits, a: OperandLayout, has_vectors: bool) -> Plan:
    """The operands are a, the values and, if they are wanted, the vectors."""
    plan = Plan(2 + has_vectors)
    _jacobi(plan, limits, "eigh", a, has_vectors, (0, 1, plan.given[-1], 1))
    return plan


def plan_singular_values(limits: Limits, a: OperandLayout) -> Plan:
    """The operands are a, which is not wide, and the values."""
    plan = Plan(2)
    _jacobi(plan, limits, "svd", a, False, (0, 1, 1, 1))
    return plan


def plan_svd(limits: Limits, a: OperandLayout, is_complete: bool) -> Plan:
    """The operands are a, which is not wide, U, S and Vh."""
    plan, (count, m, n) = Plan(4), a.shape
    turned = plan.add(Scratch(count * m * n * a.dtype.itemsize))
    _jacobi(plan, limits, "svd", a, True, (0, 2, 3, turned))
    layout = OperandLayout("memory", a.dtype, a.shape, dense_strides(a.shape))
    plan.include(plan_qr(limits, layout, is_complete, has_q=True, has_r=False), (turned, 1, 1))
    return plan
