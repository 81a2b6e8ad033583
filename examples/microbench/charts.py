"""Charts of one run, or of several overlaid."""

import io
from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureManagerBase
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from .levels import cache_levels
from .results import Result, Run
from .sizes import format_size
from .tables import format_value, run_labels

matplotlib.rcParams.update(
    {
        "text.parse_math": False,  # a "$" in a device's name is only text
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "grid.color": "0.9",
        "legend.fontsize": "small",
        "legend.frameon": False,
    }
)

_PANEL_INCHES = (8.0, 4.5)
_LINE_STYLES = ("-", "--", ":", "-.")

_Labelled = Sequence[tuple[str, Result | None]]


def save(runs: Sequence[Run], tests: Sequence[str], path: Path) -> None:
    _figure(runs, tests).savefig(path, dpi=110)


def svg(run: Run, test: str) -> bytes:
    image = io.BytesIO()
    _figure([run], [test]).savefig(image, format="svg")
    return image.getvalue()


class Window:
    """A chart on the screen."""

    def __init__(self) -> None:
        from matplotlib import pyplot

        self._pyplot = pyplot
        self._figure = pyplot.figure("microbench", _PANEL_INCHES, layout="constrained")
        # Backends that only write files have no manager of their own.
        self._is_on_screen = type(self._figure.canvas.manager) is not FigureManagerBase
        if self._is_on_screen:
            pyplot.show(block=False)

    @property
    def is_open(self) -> bool:
        return self._is_on_screen and self._pyplot.fignum_exists(self._figure.number)

    def update(self, runs: Sequence[Run], tests: Sequence[str]) -> None:
        if self.is_open:
            self._figure.clear()
            _draw(self._figure, runs, tests)
            self._figure.canvas.draw()
            self._figure.canvas.flush_events()

    def show_until_closed(self, runs: Sequence[Run], tests: Sequence[str]) -> None:
        if self.is_open:
            self._figure.set_size_inches(_inches(tests))
            self.update(runs, tests)
            self._pyplot.show(block=True)


def _arrangement(tests: Sequence[str]) -> tuple[int, int]:
    columns = 1 if len(tests) < 3 else 2
    return max((len(tests) + columns - 1) // columns, 1), columns


def _inches(tests: Sequence[str]) -> tuple[float, float]:
    rows, columns = _arrangement(tests)
    return _PANEL_INCHES[0] * columns, _PANEL_INCHES[1] * rows


def _figure(runs: Sequence[Run], tests: Sequence[str]) -> Figure:
    figure = Figure(_inches(tests), layout="constrained")
    _draw(figure, runs, tests)
    return figure


def _draw(figure: Figure, runs: Sequence[Run], tests: Sequence[str]) -> None:
    for index, test in enumerate(tests, 1):
        axes = figure.add_subplot(*_arrangement(tests), index)
        labelled = list(zip(run_labels(runs), (run.result(test) for run in runs), strict=True))
        present = [result for _, result in labelled if result is not None]
        title = present[0].title
        axes.set_title(f"{title}: {runs[0].device.name}" if len(runs) == 1 else title, loc="left")
        series = list(dict.fromkeys(name for result in present for name in result.series))
        if any(result.has_sizes for result in present):
            axes.set_ylabel(present[0].unit)
            _draw_curves(axes, labelled, series)
        else:
            axes.set_xlabel(present[0].unit)
            _draw_bars(axes, labelled, series)


def _draw_curves(axes: Axes, labelled: _Labelled, series: list[str]) -> None:
    """Colour tells series apart and dashes tell runs apart, unless there is only one series."""
    legend = [Line2D([], [], color=f"C{i}", label=name) for i, name in enumerate(series)]
    if len(series) == 1 and len(labelled) > 1:
        axes.set_ylabel(f"{axes.get_ylabel()}, {series[0]}")
        legend = []
    medians: list[float] = []
    for number, (label, result) in enumerate(labelled):
        if result is None:
            continue
        style = _LINE_STYLES[number % len(_LINE_STYLES)]
        for index, name in enumerate(series):
            colour = f"C{index if len(series) > 1 else number}"
            medians += _draw_curve(axes, result, name, colour, style)
        if len(labelled) > 1:
            colour = "0.3" if len(series) > 1 else f"C{number}"
            legend.append(Line2D([], [], color=colour, linestyle=style, label=label))
        else:
            _label_levels(axes, result)
    if any(result and result.failures for _, result in labelled):
        legend.append(Line2D([], [], color="0.3", marker="x", linestyle="", label="failed"))
    _scale(axes, medians)
    columns = 3 if len(labelled) == 1 else 2  # the names of devices are long
    axes.legend(handles=legend, loc="upper center", bbox_to_anchor=(0.5, -0.13), ncols=columns)


def _draw_curve(axes: Axes, result: Result, series: str, colour: str, style: str) -> list[float]:
    points = result.measured(series)
    sizes, medians = [each.size for each in points], [each.median or 0.0 for each in points]
    axes.plot(sizes, medians, style, color=colour, marker="o", markersize=3)
    lows, highs = [each.low for each in points], [each.high for each in points]
    axes.fill_between(sizes, lows, highs, color=colour, alpha=0.15, linewidth=0)
    failed = [point.size for point in result.failures if point.series == series]
    axes.plot(failed, [0.03] * len(failed), "x", color=colour, transform=axes.get_xaxis_transform())
    return medians


def _label_levels(axes: Axes, result: Result) -> None:
    for level in cache_levels(result):
        axes.annotate(
            f"{level.name}: {format_value(level.nanoseconds)} ns",
            ((level.smallest * level.largest) ** 0.5, level.nanoseconds),
            xytext=(0, -16),
            textcoords="offset points",
            horizontalalignment="center",
            fontsize="small",
        )


def _scale(axes: Axes, medians: list[float]) -> None:
    axes.grid()
    axes.set_xlabel("size")
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda size, _: format_size(size)))
    axes.xaxis.set_minor_formatter(NullFormatter())
    if medians and 0 < 10 * min(medians) < max(medians):
        axes.set_yscale("log")
        axes.margins(y=0.1)
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_minor_formatter(NullFormatter())
    else:
        axes.set_ylim(0, 1.1 * axes.get_ylim()[1])
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: format_value(value)))


def _draw_bars(axes: Axes, labelled: _Labelled, series: list[str]) -> None:
    thickness, legend = 0.7 / len(labelled), []
    for number, (label, result) in enumerate(labelled):
        colour, shift = f"C{number}", (number - (len(labelled) - 1) / 2) * thickness
        legend.append(Line2D([], [], color=colour, linewidth=6, label=label))
        for point in result.points if result else ():
            row = series.index(point.series) + shift
            median, low, high = (value or 0.0 for value in (point.median, point.low, point.high))
            axes.barh(row, median, thickness, color=colour, xerr=[[median - low], [high - median]])
            text = format_value(median) if point.error is None else "failed"
            axes.text(high, row, f"  {text}", verticalalignment="center", fontsize="small")
    axes.set_yticks(range(len(series)), series)
    axes.invert_yaxis()
    axes.set_xlim(0, 1.1 * axes.get_xlim()[1])
    axes.grid(axis="x")
    if len(labelled) > 1:
        axes.legend(handles=legend, loc="upper left", bbox_to_anchor=(0, -0.12))
