"""The source of a pass's kernel, in a GPU's shape or a CPU's."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from clwrap.array._algorithms.fft import stages as tiling
from clwrap.array._algorithms.fft.butterflies import butterfly_source
from clwrap.array._algorithms.fft.factors import fewest_factors
from clwrap.array._algorithms.fft.stages import Lines, Padding, Stage, stages_of
from clwrap.array._codegen.template import template, with_defines
from clwrap.array._core.limits import Limits

VECTOR_BYTES = 64  # of a CPU's Complex, which is two of AVX's registers
_CPU_RADIX = 8
_CPU_POINTS_PER_ITEM = 4096


class Body(NamedTuple):
    """What follows fft_points.cl."""

    name: str
    text: str
    defines: Mapping[str, object]
    group: int
    width: int
    """The lines that a group takes."""
    lanes: int = 1
    stages: Sequence[Stage] = ()


def uses_lanes(limits: Limits) -> bool:
    return limits.is_cpu and not limits.quirks.builds_private_vectors_slowly


def each_of(items: Iterable[object]) -> str:
    """The body of a macro that applies its argument, F, to each item."""
    return " ".join(f"F({item})" for item in items)


def twiddled(stages: Sequence[Stage]) -> list[tuple[int, int]]:
    """The radix and the span of each stage that has twiddles."""
    return [(x.radix, x.span) for x in stages if x.radix > 1 and x.span > 1 and not x.untangles]


def tiles_body(limits: Limits, lines: Lines) -> Body:
    tile = tiling.tile_for(limits, lines)
    paddings = tiling.paddings(tile, lines, limits.local_bytes)
    last, ends = len(paddings), [Padding(0, 0), *paddings, Padding(0, 0)]
    of_stages = [
        {
            "IS_FIRST": number == 0,
            "IS_LAST": number == last,
            "IS_ALONG": stage.is_along,
            "CONVOLVES": stage.convolves,
            "UNTANGLES": stage.untangles,
            "READ_PITCH": ends[number].pitch,
            "READ_GAP": ends[number].gap,
            "WRITE_SPAN": stage.write_span,
            "WRITE_PITCH": ends[number + 1].pitch,
            "WRITE_GAP": ends[number + 1].gap,
        }
        for number, stage in enumerate(tile.stages)
    ]
    is_split = tile.parts == 2
    defines = {
        "POINTS": lines.points,
        "STAGES": len(tile.stages),
        "PARTS": tile.parts,
        "Word": "Real" if is_split else "Point",
        "PART(v, part)": "(part ? v.y : v.x)" if is_split else "v",
        "SET_PART(v, part, word)": "v = "
        + ("part ? (Point)(v.x, word) : (Point)(word, v.y)" if is_split else "word"),
        "TILE_WORDS": max(tile.width * max(each.pitch for each in ends), 1),
        "HELD": tile.held,
        "EACH_EXCHANGE(F)": each_of(f"{number}, {number + 1}" for number in range(last)),
        "WRITE_LAST": f"write{last}",
    }
    text = _stages_source(lines, tile.stages, "fft_tile_stage", of_stages)
    text += template(__file__, "fft_tiles")
    return Body("fft_tiles", text, defines, tile.group, tile.width, stages=tile.stages)


def lanes_body(lines: Lines) -> Body:
    stages = stages_of(fewest_factors(lines.points, _CPU_RADIX), lines.points, convolves=False)
    lanes = VECTOR_BYTES // lines.itemsize
    width = lanes * max(_CPU_POINTS_PER_ITEM // (lanes * lines.points), 1)
    defines = {
        "POINTS": lines.points,
        "EACH_STAGE(F)": each_of(range(len(stages))),
        "EACH_STAGE_BACKWARDS(F)": each_of(reversed(range(len(stages)))),
        "READS_ALONG": lines.reads_along,
        "IS_CONVOLUTION": lines.convolves,
        "ENDS_BY_UNTANGLING": lines.untangles,
    }
    text = _stages_source(lines, stages, "fft_lane_stage", [{}] * len(stages))
    text += template(__file__, "fft_lanes")
    return Body("fft_lanes", text, defines, group=1, width=width, lanes=lanes, stages=stages)


def untangling_body(limits: Limits) -> Body:
    text = template(__file__, "fft_untangle")
    return Body("fft_untangle", text, {"POINTS": 2}, group=limits.group, width=limits.group)


def _stages_source(
    lines: Lines, stages: Sequence[Stage], name: str, more: Sequence[Mapping[str, object]]
) -> str:
    """A copy of a stage's template for each stage, with more defines for each."""
    radices = sorted({stage.radix for stage in stages})
    pieces = [butterfly_source(radix, is_double=lines.itemsize == 16) for radix in radices]
    for number, stage in enumerate(stages):
        defines = {
            "OF_STAGE(name)": f"name##{number}",
            "DFT": f"dft{stage.radix}",
            "RADIX": stage.radix,
            "SPAN": stage.span,
            "COUNT": stage.butterflies,
            "FIRST_TWIDDLE": sum((radix - 1) * span for radix, span in twiddled(stages[:number])),
        }
        pieces.append(with_defines(template(__file__, name), {**defines, **more[number]}))
    return "".join(pieces)
