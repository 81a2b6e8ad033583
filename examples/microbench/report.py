"""A run as one HTML page that needs no other file and no network."""

import base64
import json
from html import escape
from typing import Any

from . import charts
from .results import Result, Run
from .sizes import format_size
from .tables import Grid, heading, levels_grid, remarks, result_grid

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #222; background: white;
       max-width: 52rem; margin: 2rem auto; padding: 0 1rem; }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ddd; }
img { width: 100%; }
table { border-collapse: collapse; margin: 1rem 0; font-variant-numeric: tabular-nums; }
th, td { padding: 0.15rem 0.7rem; text-align: right; border-bottom: 1px solid #eee; }
th:first-child, td:first-child { text-align: left; }
summary { cursor: pointer; }
.small { color: #666; font-size: 0.875rem; white-space: pre-wrap; }
"""


def page(run: Run) -> str:
    name = escape(run.device.name)
    parts = [
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{name}: microbenchmarks</title>\n<style>{_STYLE}</style>\n</head>\n<body>",
        f"<h1>{name}</h1>",
        _table(_device_grid(run)),
        "<p>A figure is the median of its samples, and ± is half of their range.</p>",
        _settings(run.settings),
    ]
    if not run.complete:
        parts.append("<p><strong>The run was interrupted, so results are missing.</strong></p>")
    parts += [_section(run, result) for result in run.tests]
    return "\n".join([*parts, "</body>\n</html>\n"])


def _device_grid(run: Run) -> Grid:
    device = run.device
    rows = [
        ["Type", device.type],
        ["Version", device.version],
        ["Driver", device.driver_version],
        ["Compute units", f"{device.compute_units} at {device.clock_mhz} MHz"],
        ["Memory", format_size(device.memory_bytes)],
        ["Measured", f"{run.created} with clwrap {run.clwrap}"],
    ]
    return Grid(["Platform", device.platform], rows)


def _section(run: Run, result: Result) -> str:
    # As an image, the chart cannot act on the page, whatever text it holds.
    chart = base64.b64encode(charts.svg(run, result.name)).decode()
    parts = [
        f"<h2>{escape(heading(result))}</h2>",
        f'<img alt="Chart: {escape(result.title)}" src="data:image/svg+xml;base64,{chart}">',
    ]
    levels = levels_grid(result)
    if levels.rows:
        parts += ["<h3>Cache levels</h3>", _table(levels)]
    parts.append(f"<details><summary>All figures</summary>{_table(result_grid(result))}</details>")
    parts += [f'<p class="small">{escape(remark)}</p>' for remark in remarks(result)]
    return "\n".join([*parts, _settings(result.settings)])


def _settings(settings: dict[str, Any]) -> str:
    return f'<p class="small">Settings: {escape(json.dumps(settings))}</p>' if settings else ""


def _table(grid: Grid) -> str:
    def row(tag: str, cells: list[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    rows = [row("th", grid.header), *(row("td", cells) for cells in grid.rows)]
    return "\n".join(["<table>", *rows, "</table>"])
