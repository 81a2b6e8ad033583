"""The progress bar, the live table and the final tables."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import box
from rich.console import Console, Group
from rich.live import Live
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from .results import Result
from .tables import Grid, heading, levels_grid, remarks, result_grid

_LINES_AROUND_ROWS = 9


def make_console(*, stderr: bool) -> Console:
    # Without markup, a device's name is only ever text.
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def table(grid: Grid, title: str = "", *, text_columns: int = 1) -> Group:
    drawn = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for index, name in enumerate(grid.header):
        justify = "left" if index < text_columns else "right"
        drawn.add_column(Text(name), justify=justify, overflow="fold")
    for row in grid.rows:
        drawn.add_row(*(Text(cell, "red" if cell == "failed" else "") for cell in row))
    return Group(Text(title, "bold"), drawn)


def print_result(console: Console, result: Result) -> None:
    console.print(table(result_grid(result), heading(result)))
    levels = levels_grid(result)
    if levels.rows:
        console.print(table(levels, "Cache levels"))
    if lines := remarks(result):
        console.print("\n".join(lines), end="\n\n", soft_wrap=True)


@contextmanager
def live_table(console: Console, result: Result, total: int) -> Iterator[Callable[[str], None]]:
    """Show a result as it grows. Yields a function to call with the name of each next case."""
    columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    progress = Progress(*columns, TextColumn("{task.description}", markup=False), console=console)
    task = progress.add_task("", total=total)

    def announce(case: str) -> None:
        progress.update(task, completed=len(result.points), description=case)
        header, rows = result_grid(result)
        latest = rows[-max(console.height - _LINES_AROUND_ROWS, 1) :]
        live.update(Group(table(Grid(header, latest), heading(result)), progress), refresh=True)

    # A refresh on a timer would run during measurements, and disturb them.
    with Live(console=console, auto_refresh=False, transient=True) as live:
        yield announce
