"""Results as tables of plain text, for the terminal and the report alike."""

from collections.abc import Sequence
from typing import NamedTuple

from .levels import cache_levels
from .results import Point, Result, Run
from .sizes import format_size


class Grid(NamedTuple):
    header: list[str]
    rows: list[list[str]]


def format_value(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def heading(result: Result) -> str:
    return f"{result.title} ({result.unit})"


def result_grid(result: Result) -> Grid:
    if not result.has_sizes:
        return Grid(["", result.unit], [[point.series, _cell(point)] for point in result.points])
    points, series = {(each.size, each.series): each for each in result.points}, result.series
    rows = [
        [format_size(size), *(_cell(points.get((size, name))) for name in series)]
        for size in sorted({point.size or 0 for point in result.points})
    ]
    return Grid(["size", *series], rows)


def levels_grid(result: Result) -> Grid:
    rows = [
        [level.name, level.reach, f"{format_value(level.nanoseconds)} ns"]
        for level in cache_levels(result)
    ]
    return Grid(["level", "working set", "latency"], rows)


def comparison_grid(runs: Sequence[Run], test: str) -> Grid:
    """A column for each run, with its ratio to the first."""
    results = [run.result(test) for run in runs]
    columns = [
        {(point.series, point.size): point for point in (result.points if result else ())}
        for result in results
    ]
    rows = []
    for series, size in sorted({key for column in columns for key in column}, key=_row_order):
        first, *others = (column.get((series, size)) for column in columns)
        cells = [_cell(point) + _ratio(point, first) for point in others]
        rows.append([place(series, size), _cell(first), *cells])
    return Grid(["", *run_labels(runs)], rows)


def run_labels(runs: Sequence[Run]) -> list[str]:
    return [f"{number}: {run.device.name}" for number, run in enumerate(runs, 1)]


def remarks(result: Result) -> list[str]:
    """The test's notes, and why each failed point failed."""
    failures = [f"Failed: {place(p.series, p.size)}: {p.error}" for p in result.failures]
    return result.notes + failures


def place(series: str, size: int | None) -> str:
    return series if size is None else f"{series} at {format_size(size)}"


def _cell(point: Point | None) -> str:
    if point is None:
        return ""
    if point.median is None:
        return "failed"
    return f"{format_value(point.median)} ±{point.spread:.0%}"


def _ratio(point: Point | None, base: Point | None) -> str:
    if point is None or base is None or point.median is None or not base.median:
        return ""
    return f" ({format_value(point.median / base.median)}x)"


def _row_order(key: tuple[str, int | None]) -> tuple[str, int]:
    return key[0], key[1] or 0
