"""Planning an interpolation, which is one launch."""

from __future__ import annotations

import math
from functools import cache
from typing import Literal, NamedTuple

from clwrap.array._codegen import template as templates
from clwrap.array._codegen.images import Mode, boundary_source, truncating_store
from clwrap.array._codegen.indexer import NARROW_LIMIT, magic_for
from clwrap.array._codegen.template import KernelSource, kernel_source, template, with_defines
from clwrap.array._core.dtypes import (
    FLOAT16,
    FLOAT32,
    FLOAT64,
    DType,
    c_name,
    cast,
    load,
    store,
    stored_name,
)
from clwrap.array._core.integers import ceil_divide, ceil_power_of_two
from clwrap.array._core.layout import OperandLayout, Shape
from clwrap.array._core.limits import Limits
from clwrap.array._planning.plan import Plan

PointsKind = Literal["matrix", "scales", "array"]

BOUNDARIES: dict[str, Mode] = {
    "constant": "mirror",
    "grid-constant": "mirror",
    "nearest": "nearest",
    "reflect": "reflect",
    "mirror": "mirror",
    "wrap": "mirror",
    "grid-wrap": "wrap",
}
"""For each of SciPy's modes, what stands in for a sample beyond the edge."""

_GPU_RUN, _CPU_RUN = 8, 512  # the most elements that a work item computes
_GROUPS_PER_UNIT = 16  # runs are shorter if they would leave fewer
# A GPU's tiles are narrow where they may be turned, so that items side by side read few rows.
_TILE_WIDTHS = {"matrix": 8, "scales": 32, "array": 32}
_LONG_AXIS = 16
_MOST_UNROLLED_TAPS = 256
_MOST_TAPS = 1 << 14  # for a work item, within the quirk `cuts_long_loops_short`
_OTHER_PARAMETER_BYTES = 128


class Interpolation(NamedTuple):
    """All that a kernel depends on, besides its arrays."""

    points: PointsKind
    kept: tuple[int, ...]
    """The axes on which an element of the target has its index in the source too."""
    order: int
    mode: str
    margin: int
    """How far the source has been padded, on the other axes."""
    computed: DType
    has_doubles: bool


class _Tiling(NamedTuple):
    row_axis: int
    group: int
    width: int
    run: int
    tile_bits: int
    """The logarithm of a tile's width."""
    tiles: tuple[int, int]
    """How many there are down and across a plane."""


def plan_resample(
    limits: Limits,
    interpolation: Interpolation,
    source: OperandLayout,
    target: OperandLayout,
    points: OperandLayout,
) -> Plan:
    """Of the source, a contiguous target, any coordinates, and `cval` with the terms' bits."""
    kept, shape = interpolation.kept, target.shape
    axes = [axis for axis in range(len(source.shape)) if axis not in kept]
    is_wide = max(_extent(source), _extent(target), _extent(points)) >= NARROW_LIMIT // 4
    strides, taps = _strides(source), (interpolation.order + 1) ** len(axes)
    tiling = _tiling(limits, shape, taps, _TILE_WIDTHS[interpolation.points])
    arrays = {
        "shape": shape,
        "magics": [magic_for(length) for length in shape],
        "tiles": tiling.tiles,
        "tile_magics": [magic_for(count) for count in tiling.tiles],
        "steps": [strides[axis] if axis in kept else 0 for axis in range(len(shape))],
        "lengths": [source.shape[axis] for axis in axes],
        "strides": [strides[axis] for axis in axes],
        "point_strides": _strides(points) if interpolation.points == "array" else (),
    }
    numbers = [number for values in arrays.values() for number in values]
    terms = len(axes) * _terms_for_each_axis(interpolation, len(shape))
    nbytes = 8 * terms + (8 if is_wide else 4) * len(numbers) + _OTHER_PARAMETER_BYTES
    if nbytes > limits.parameter_bytes or taps > _MOST_TAPS:
        raise ValueError(
            f"{len(axes)} axes are too many to interpolate at order {interpolation.order}"
        )
    counts = (("terms", terms), *((name, len(values)) for name, values in arrays.items()))
    dtypes = source.dtype, target.dtype, points.dtype
    kernel = _kernel(interpolation, *dtypes, counts, is_wide, tiling.row_axis, tiling.group)
    groups = math.prod((*shape[: tiling.row_axis], *tiling.tiles))
    plan = Plan(4)
    plan.launch(kernel, groups, plan.given, *numbers, tiling.width, tiling.run, tiling.tile_bits)
    return plan


def _tiling(limits: Limits, shape: Shape, taps: int, tile_width: int) -> _Tiling:
    """A CPU's work item walks along memory, and a GPU's lie side by side in it."""
    long_axes = [axis for axis, length in enumerate(shape) if length >= _LONG_AXIS]
    if limits.is_cpu:
        row_axis, group, run = max(long_axes, default=len(shape) - 1), 1, _CPU_RUN
    else:
        wide = [axis for axis in long_axes if math.prod(shape[axis + 1 :]) >= _LONG_AXIS]
        row_axis, group, run = max(wide, default=0), limits.group, _GPU_RUN
    rows, width = shape[row_axis], math.prod(shape[row_axis + 1 :])
    plenty = group * limits.compute_units * _GROUPS_PER_UNIT
    run = max(min(run, math.prod(shape) // plenty, _MOST_TAPS // taps), 1)
    columns = max(tile_width, group // ceil_power_of_two(ceil_divide(rows, run)))
    columns = min(columns, ceil_power_of_two(width), group)
    tiles = ceil_divide(rows, group // columns * run), ceil_divide(width, columns)
    return _Tiling(row_axis, group, width, run, columns.bit_length() - 1, tiles)


def _extent(layout: OperandLayout) -> int:
    low, high = layout.reach()
    return max(high - low, *layout.shape)


def _strides(layout: OperandLayout) -> Shape:
    """That of an axis of length 1 can be any number, however large."""
    return tuple(s if n > 1 else 0 for n, s in zip(layout.shape, layout.strides, strict=True))


def _terms_for_each_axis(interpolation: Interpolation, ndim: int) -> int:
    counts = {"matrix": ndim - len(interpolation.kept) + 1, "scales": 3, "array": 0}
    return counts[interpolation.points]


@cache
def _kernel(
    interpolation: Interpolation,
    source: DType,
    target: DType,
    given: DType,
    counts: tuple[tuple[str, int], ...],
    is_wide: bool,
    row_axis: int,
    group: int,
) -> KernelSource:
    points, kept, order, mode, margin, computed, has_doubles = interpolation
    ndim, rank = dict(counts)["shape"], dict(counts)["lengths"]
    index = "long" if is_wide else "int"
    defines = {
        **_array_defines(counts),
        **{f"MODE_{each.upper().replace('-', '_')}": each == mode for each in BOUNDARIES},
        **_point_defines(points, given),
        "Source": stored_name(source),
        "Target": stored_name(target),
        "Real": c_name(computed),
        "index_t": index,
        "WIDE": is_wide,
        "HAS_DOUBLES": has_doubles,
        "ORDER": order,
        "MARGIN": margin,
        "ROW_AXIS": row_axis,
        "ROWS_ARE_MOVED": row_axis not in kept,
        "RANK": rank,
        "NDIM": ndim,
        "TERMS": _terms_for_each_axis(interpolation, ndim),
        "MOVED_AXES": ", ".join(str(axis) for axis in range(ndim) if axis not in kept),
        "EACH_AXIS(MACRO)": " ".join(f"MACRO({a})" for a in range(rank)),
        "OVER_ALL_TAPS": _loops(rank, order + 1),
        "LOAD(at, i)": cast(load(source, "(at)", "i"), source, computed),
        "STORE(at, i, value)": _rounding_store(computed, target),
    }
    before = [boundary_source(BOUNDARIES[mode], index)]
    if not has_doubles:
        before.append(with_defines(template(templates.__file__, "soft_doubles"), {}))
    text = template(__file__, "coordinates") + template(__file__, "resample")
    return kernel_source(f"resample_order{order}_{source}", text, group, defines, before)


def _array_defines(counts: tuple[tuple[str, int], ...]) -> dict[str, str]:
    """OpenCL has no arrays by value, and a table would need an upload for each new angle."""
    parameters, arrays = [], []
    for name, count in counts:
        element = {"terms": "long", "magics": "uint", "tile_magics": "uint"}.get(name, "index_t")
        names = [f"{name}{k}" for k in range(count)]
        parameters += [f"{element} {each}" for each in names]
        arrays.append(f"const {element} {name}[] = {{{', '.join(names) or 0}}};")
    return {"ARRAY_PARAMETERS": ", ".join(parameters), "GATHER_ARRAYS": " ".join(arrays)}


def _loops(rank: int, taps: int) -> str:
    """A loop over k0, with one over k1 in it, and so on."""
    loops = []
    for a in range(rank):
        pragma = "unroll" if taps ** (rank - a) <= _MOST_UNROLLED_TAPS else "unroll 1"
        loops.append(f'_Pragma("{pragma}") for (int k{a} = 0; k{a} < TAPS; k{a}++)')
    return " ".join(loops)


def _point_defines(points: PointsKind, dtype: DType) -> dict[str, object]:
    are_floats = points == "array" and dtype in (FLOAT16, FLOAT32)
    value = load(dtype, "(at)", "i")
    if dtype.kind != "f":
        value = f"FROM_INTEGER(convert_long_sat({value}))"
    return {
        "FROM_MATRIX": points == "matrix",
        "FROM_SCALES": points == "scales",
        "FROM_ARRAY": points == "array",
        "Given": stored_name(dtype),
        "Point": "float" if are_floats else "Coordinate",
        "LOAD_POINT(at, i)": value,
        "FIND_TAPS": "find_taps_of_float" if are_floats else "find_taps",
    }


def _rounding_store(computed: DType, target: DType) -> str:
    """An integer is rounded away from zero at a tie, and clipped."""
    if target.kind not in "iu":
        return truncating_store("value", computed, target, "(at)", "i")
    # SciPy adds a half, which in float32 would also change whole numbers above 2^23.
    roundings = {FLOAT32: "round(value)", FLOAT64: "value + copysign(0.5, value)"}
    rounded = roundings.get(computed, "value")
    return store(target, "(at)", "i", f"convert_{c_name(target)}_sat({rounded})")
