"""Draws the results."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from timing import Row

OURS, THEIRS = "#1f6fb2", "#9a9a9a"


def draw(title: str, rows: list[Row], path: str) -> None:
    figure = Figure(figsize=(11, 4), layout="constrained")
    figure.suptitle(title)
    left, right = figure.subplots(1, 2)
    draw_launches(left, [row for row in rows if row.section == "launch"])
    draw_rates(right, [row for row in rows if row.section == "sizes"])
    for axes in (left, right):
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=90)


def draw_launches(axes: Axes, rows: list[Row]) -> None:
    rows = [row for row in rows if row.job.startswith("kernel")]
    bars = {f"clwrap {row.job}": (row.seconds, OURS) for row in rows}
    bars |= {row.rival: (row.rival_seconds, THEIRS) for row in rows if "without" not in row.job}
    names = sorted(bars, key=bars.__getitem__, reverse=True)
    widths, colors = [bars[name][0] * 1e6 for name in names], [bars[name][1] for name in names]
    axes.bar_label(axes.barh(names, widths, color=colors), fmt=" %.1f")
    axes.set(xlabel="µs per launch")
    axes.margins(x=0.12)


def draw_rates(axes: Axes, rows: list[Row]) -> None:
    for direction, style in (("write", "-"), ("read", "--")):
        chosen = [row for row in rows if row.job.startswith(direction)]
        sizes = [row.nbytes for row in chosen]
        ours = [row.nbytes / row.seconds / 1e9 for row in chosen]
        theirs = [row.nbytes / row.rival_seconds / 1e9 for row in chosen]
        axes.plot(sizes, ours, style, color=OURS, label=f"clwrap {direction}")
        axes.plot(sizes, theirs, style, color=THEIRS, label=f"PyOpenCL {direction}")
    axes.set_xscale("log", base=2)
    axes.set_xticks([2**2, 2**10, 2**20, 2**30], ["4 B", "1 KiB", "1 MiB", "1 GiB"])
    axes.set(xlabel="size of an ordinary array", ylabel="GB/s")
    axes.legend(frameon=False)
