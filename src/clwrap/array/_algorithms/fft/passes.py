"""One launch of a transform: a pass over memory.

A pass cuts the axis into lines of a few thousand points at most, whose points are evenly spaced.
It transforms each line, and stores it where Stockham's algorithm needs it, so nothing is reordered
at the end. A short axis is a single line, and takes a single pass.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Literal, NamedTuple, get_args

from clwrap.array._algorithms.fft import kernels, tables
from clwrap.array._algorithms.fft.factors import is_smooth, smooth_length
from clwrap.array._algorithms.fft.kernels import Body
from clwrap.array._algorithms.fft.stages import Lines
from clwrap.array._codegen.axes import Axis, collapse, size_of, unit_axis
from clwrap.array._codegen.indexer import NARROW_LIMIT, magic_for
from clwrap.array._codegen.template import kernel_source, template
from clwrap.array._core.dtypes import DType, c_name, real_part
from clwrap.array._core.integers import ceil_divide
from clwrap.array._core.layout import OperandLayout
from clwrap.array._core.limits import Limits
from clwrap.array._planning.plan import Plan, Table

Packing = Literal["complex", "real", "pairs", "adjacent_pairs", "hermitian", "tangled"]
"""How memory stands for a complex sequence:

- complex, real: an element for each point.
- pairs: two real elements for each point. If adjacent, they are aligned as a complex number is.
- hermitian: the first half of a sequence whose second half is its conjugate, in reverse.
- tangled: the same, standing for the sequence of half the length whose transform is in pairs.
"""

_LINE_FIELDS = ("source", "target", "source_first", "target_first", "frequency")


class End(NamedTuple):
    """The source or the target of a pass."""

    operand: int
    layout: OperandLayout
    used: int
    """How many elements of the axis are read or written. A source counts as zero after them."""
    packing: Packing = "complex"
    is_chirped: bool = False
    scale: complex = 1 + 1j
    """A factor for the real parts, and one for the imaginary parts. A source's only conjugates."""


class Pass(NamedTuple):
    dtype: DType
    axis: int
    length: int
    """Of the complex sequence."""
    padded_length: int
    """Of the transform that the passes make. It is longer if Bluestein's algorithm spans them."""
    points: int
    done: int = 1
    """The product of the points of that transform's earlier passes."""
    convolves: bool = False
    """It ends the transform, multiplies by the chirp's spectrum, and starts the inverse."""
    untangles: bool = False

    @property
    def is_only_pass(self) -> bool:
        return self.points == self.padded_length

    @property
    def mirrors(self) -> bool:
        return self.untangles and self.done > 1

    @property
    def chirps_lines(self) -> bool:
        """Whether each line needs Bluestein's algorithm, all of which is then in this pass."""
        return not is_smooth(self.points)

    @property
    def chirp_length(self) -> int:
        return self.points if self.chirps_lines else self.length

    @property
    def steps(self) -> tuple[int, int]:
        """From one point of a line to the next, in the source and in the target."""
        return self.padded_length // self.points, 1 if self.convolves else self.done


class _Number(NamedTuple):
    type: str
    value: float
    is_fixed: bool = False


def add_pass(plan: Plan, limits: Limits, job: Pass, source: End, target: End) -> None:
    frequencies = job.done // 2 + 1 if job.mirrors else job.done
    within = [
        Axis(job.steps[0] // job.done, (0, 0, job.done, job.done * job.points, 0)),
        Axis(frequencies, (0, 0, 1, job.points if job.convolves else 1, 1)),
    ]
    axes, along = _line_axes(job.axis, source, target, within, job.steps)
    if job.chirps_lines:
        source, target = source._replace(is_chirped=True), target._replace(is_chirped=True)
    points, convolves = smooth_length(job.points), job.convolves or job.chirps_lines
    lines = Lines(points, job.dtype.itemsize, convolves, job.untangles, job.mirrors, *along)
    is_cpu = kernels.uses_lanes(limits)
    body = kernels.lanes_body(lines) if is_cpu else kernels.tiles_body(limits, lines)
    _launch(plan, limits, job, source, target, body, axes)


def add_untangling(plan: Plan, limits: Limits, job: Pass, source: End, target: End) -> None:
    """Its lines are each a point and its mirror image."""
    within = [Axis(job.length // 2 + 1, (0, 0, 1, 1, 0))]
    axes, _ = _line_axes(job.axis, source, target, within, (job.length, job.length))
    _launch(plan, limits, job, source, target, kernels.untangling_body(limits), axes)


def _line_axes(
    axis: int, source: End, target: End, within: list[Axis], steps: tuple[int, int]
) -> tuple[list[Axis], tuple[bool, bool]]:
    """The axes that number the lines, fastest first, and whether each end is best walked along."""
    layouts = source.layout, target.layout
    columns = zip(target.layout.shape, *(each.strides for each in layouts), strict=True)
    others = [Axis(n, (a, b, 0, 0, 0)) for i, (n, a, b) in enumerate(columns) if i != axis]
    axes = [each for each in others + within if each.length > 1]

    def distance(line_axis: Axis, end: int) -> float:
        strides = line_axis.strides
        return abs(strides[end] + strides[2 + end] * layouts[end].strides[axis]) or math.inf

    def is_along(end: int, rivals: list[Axis]) -> bool:
        between_points = abs(steps[end] * layouts[end].strides[axis])
        return all(between_points <= distance(each, end) for each in rivals)

    reads_along = is_along(0, axes)
    axes.sort(key=lambda each: -distance(each, end=1 if reads_along else 0))
    along = reads_along, is_along(1, axes[-1:])
    return collapse(axes, None)[::-1] or [unit_axis(len(_LINE_FIELDS))], along


def _tables(job: Pass, source: End, target: End, body: Body) -> dict[str, Table]:
    needed = {}
    if stages := kernels.twiddled(body.stages):
        needed["twiddles"] = Table(tables.stage_twiddles, (job.dtype, *stages))
    if job.done > 1:
        needed["pass_roots"] = Table(tables.split_roots, (job.dtype, job.done * job.points))
    if job.untangles or source.packing == "tangled":
        whole = Table(tables.half_turn, (job.dtype, job.length))
        split = Table(tables.split_roots, (job.dtype, 2 * job.length))
        needed["real_roots"] = whole if job.is_only_pass else split
    if source.is_chirped or target.is_chirped:
        needed["chirp"] = Table(tables.chirp, (job.dtype, job.chirp_length))
    if job.convolves or job.chirps_lines:
        needed["spectrum"] = Table(tables.chirp_spectrum, (job.dtype, job.chirp_length))
    return needed


def _numbers(job: Pass, source: End, target: End, axes: list[Axis]) -> dict[str, _Number]:
    """The fields of fft_points.cl's Pass, but for its pointers."""
    lengths = {
        "lines": size_of(axes) * (2 if job.mirrors else 1),
        "length": job.length,
        "chirp_length": job.chirp_length,
        "padded_length": job.padded_length,
        "source_count": source.used,
        "target_count": target.used // 2 if "pairs" in target.packing else target.used,
    }
    strides = {
        "source_stride": source.layout.strides[job.axis],
        "target_stride": target.layout.strides[job.axis],
        "source_step": job.steps[0],
        "target_step": job.steps[1],
    }
    numbers = {
        "pass_bits": _Number("int", tables.fine_bits(job.done * job.points)),
        "real_bits": _Number("int", tables.fine_bits(2 * job.length)),
        "source_sign": _Number("Real", source.scale.imag),
        "real_scale": _Number("Real", target.scale.real),
        "imaginary_scale": _Number("Real", target.scale.imag),
    }
    for k, axis in enumerate(axes):
        strides |= {f"{name}{k}": x for name, x in zip(_LINE_FIELDS, axis.strides, strict=True)}
    for k, axis in enumerate(axes[:-1]):
        lengths[f"length{k}"] = axis.length
        numbers[f"magic{k}"] = _Number("uint", magic_for(axis.length))
    numbers |= {name: _Number("index_t", x) for name, x in lengths.items()}
    # Only strides of 0 and 1 are in the source, so that other shapes need no other kernel.
    return numbers | {name: _Number("index_t", x, x in (0, 1)) for name, x in strides.items()}


def _signature(table_names: Iterable[str], numbers: dict[str, _Number]) -> dict[str, str]:
    """The macros that declare the kernel's parameters, and put them in its Pass."""
    parameters, fields = [], {}
    pointers = {"source": "const uchar *", "target": "uchar *"}
    for name in ("source", "target", *table_names):
        pointee = {"source": "const Source", "target": "Target"}.get(name, "const Point")
        pointer = pointers.get(name, "const uchar *restrict")
        parameters.append(f"global {pointer} {name}_bytes, long {name}_offset")
        fields[name] = f"(global {pointee} *){name}_bytes + {name}_offset"
    for name, number in numbers.items():
        fields[name] = str(number.value) if number.is_fixed else name
        if not number.is_fixed:
            parameters.append(f"{number.type} {name}")
    return {
        "PARAMETERS": ", ".join(parameters),
        "TAKE_ARGUMENTS(pass)": " ".join(f"pass.{name} = {x};" for name, x in fields.items()),
    }


def _launch(
    plan: Plan, limits: Limits, job: Pass, source: End, target: End, body: Body, axes: list[Axis]
) -> None:
    needed, numbers = _tables(job, source, target, body), _numbers(job, source, target, axes)
    reaches = [high - low for low, high in (source.layout.reach(), target.layout.reach())]
    is_wide = max(2 * size_of(axes), 4 * job.padded_length, *reaches) >= NARROW_LIMIT
    real = c_name(real_part(job.dtype))
    defines = {
        "Real": real,
        "Point": f"{real}2",
        "Complex": f"{real}{2 * body.lanes}",
        "Source": c_name(source.layout.dtype),
        "Target": c_name(target.layout.dtype),
        "index_t": "long" if is_wide or limits.is_cpu else "int",
        "WIDE": is_wide,
        "LANES": body.lanes,
        "WIDTH": body.width,
        "AXES": len(axes),
        "EACH_AXIS(F)": kernels.each_of(range(len(axes))),
        **{f"FROM_{each.upper()}": each == source.packing for each in get_args(Packing)},
        **{f"TO_{each.upper()}": each == target.packing for each in get_args(Packing)},
        "IS_PADDED": job.chirps_lines or source.used < _elements(source.packing, job.padded_length),
        "IS_CROPPED": target.used < _elements(target.packing, job.padded_length),
        "CHIRPS_LINES": job.chirps_lines,
        "CHIRPS_SOURCE": source.is_chirped,
        "CHIRPS_TARGET": target.is_chirped,
        "IS_ONLY_PASS": job.is_only_pass,
        "MIRRORS": job.mirrors,
        "FOLLOWS_A_PASS": job.done > 1,
        **_signature(needed, numbers),
        **body.defines,
    }
    text = template(__file__, "fft_points") + body.text
    kernel = kernel_source(f"{body.name}_{job.dtype}", text, body.group, defines)
    operands = source.operand, target.operand, *map(plan.add, needed.values())
    arguments = [each.value for each in numbers.values() if not each.is_fixed]
    plan.launch(kernel, ceil_divide(int(numbers["lines"].value), body.width), operands, *arguments)


def _elements(packing: Packing, points: int) -> int:
    """How many elements stand for so many points."""
    if "pairs" in packing:
        return 2 * points
    return {"hermitian": points // 2 + 1, "tangled": points + 1}.get(packing, points)
