"""What each command does.

Matplotlib takes a second to import, so the modules that draw are imported only when needed.
"""

import io
import json
import sys
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import asdict, fields
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console

import clwrap as cl

from . import runner, storage, terminal
from .arguments import STANDARD_OUTPUT, parse
from .benchmarks import BENCHMARKS
from .benchmarks.base import Bench, OptionError, Options
from .results import DeviceFacts, Result, Run
from .sizes import format_size
from .tables import Grid, comparison_grid, heading
from .timing import Stopwatch

if TYPE_CHECKING:
    from .charts import Window

_SOME_FAILED, _UNUSABLE, _INTERRUPTED = 1, 2, 130


def main() -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a locale need not have ± and µ
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = parse()
    data_on_stdout = STANDARD_OUTPUT in (arguments.json, arguments.csv, arguments.output)
    console = terminal.make_console(stderr=data_on_stdout)
    command = {"devices": _devices, "compare": _compare}.get(arguments.command, _benchmark)
    try:
        return command(arguments, console)
    except (cl.Error, OptionError, storage.FormatError, OSError) as error:
        print(f"microbench: {error}", file=sys.stderr)
        return _UNUSABLE
    except KeyboardInterrupt:
        return _INTERRUPTED


def _devices(arguments: Namespace, console: Console) -> int:
    chosen = cl.select_device(arguments.device)
    working = cl.devices()
    records = []
    for i, platform in enumerate(cl.platforms()):
        rows = []
        for j, device in enumerate(each for each in working if each.platform == platform):
            facts, position = DeviceFacts.of(device), f"{i}:{j}"
            records.append({"position": position, "selected": device == chosen, **asdict(facts)})
            label = f"{position} *" if device == chosen else position
            figures = (facts.compute_units, facts.clock_mhz, format_size(facts.memory_bytes))
            rows.append([label, facts.name, facts.type, *map(str, figures)])
        grid = Grid(["--device", "name", "type", "units", "MHz", "memory"], rows)
        console.print(terminal.table(grid, f"{platform.name}: {platform.version}", text_columns=3))
    console.print("* is the device that the tests would use.")
    if arguments.json:
        _write(arguments.json, json.dumps(records, indent=1) + "\n", console)
    if arguments.csv:
        lines = [list(records[0]), *(list(record.values()) for record in records)]
        _write(arguments.csv, storage.csv_text(lines), console)
    return 0


def _benchmark(arguments: Namespace, console: Console) -> int:
    window = _open_window(console) if arguments.show else None
    if arguments.source:
        run = storage.load(arguments.source)
        status = 0
    else:
        run = _measure(arguments, console, window)
        status = _SOME_FAILED if any(result.failures for result in run.tests) else 0
        if not run.complete:
            status = _INTERRUPTED
            console.print("Interrupted. The points so far are kept.")
    if arguments.json:
        _write(arguments.json, storage.to_json(run), console)
    tests = [result.name for result in run.tests]
    _export([run], tests, arguments, console)
    if arguments.output:
        from . import report

        _write(arguments.output, report.page(run), console)
    if window is not None and status != _INTERRUPTED:
        window.show_until_closed([run], tests)
    return status


def _measure(arguments: Namespace, console: Console, window: "Window | None") -> Run:
    given = {each.name: getattr(arguments, each.name, None) for each in fields(Options)}
    options = Options(**{name: value for name, value in given.items() if value is not None})
    timing = {
        "target_ms": arguments.target_ms or (5 if options.quick else 20),
        "samples": arguments.samples or (3 if options.quick else 7),
        "warm_up_ms": 100 if options.quick else 500,
    }
    device = cl.select_device(arguments.device)
    run = Run(
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        clwrap=cl.__version__,
        device=DeviceFacts.of(device),
        settings={"quick": options.quick, **timing},
    )
    tests = list(BENCHMARKS) if arguments.command == "report" else [arguments.command]

    def on_point(result: Result) -> None:
        if window is not None:
            window.update([run], [result.name])

    try:
        with cl.Context(device) as context:
            bench = Bench(context, Stopwatch(**timing))
            runner.measure(run, bench, tests, options, console, on_point)
    except KeyboardInterrupt:
        if not any(result.points for result in run.tests):
            raise  # rather than replace earlier files with empty ones
    return run


def _compare(arguments: Namespace, console: Console) -> int:
    runs = [storage.load(path) for path in (arguments.baseline, *arguments.others)]
    shared: dict[str, Result] = {}
    for result in (result for run in runs for result in run.tests):
        is_shared = sum(run.result(result.name) is not None for run in runs) > 1
        if is_shared and arguments.test in (None, result.name):
            shared.setdefault(result.name, result)
    if not shared:
        wanted = f"{arguments.test} test" if arguments.test else "test"
        raise OptionError(f"the runs have no {wanted} in common")
    for name, first in shared.items():
        results = [result for run in runs if (result := run.result(name)) and result.points]
        if len({(result.unit, result.has_sizes) for result in results}) > 1:
            raise OptionError(f"the runs' {name} tests measure different things")
        console.print(terminal.table(comparison_grid(runs, name), heading(first)))
    for run in runs:
        run.tests = [result for result in run.tests if result.name in shared]

    window = _open_window(console) if arguments.show else None
    if not arguments.plot and not (window and window.is_open):
        arguments.plot = Path("compare.png")
    _export(runs, list(shared), arguments, console)
    if window is not None:
        window.show_until_closed(runs, list(shared))
    return 0


def _open_window(console: Console) -> "Window":
    from .charts import Window

    window = Window()
    if not window.is_open:
        console.print("--show needs a display and a GUI toolkit such as Tk. --plot writes a file.")
    return window


def _export(
    runs: Sequence[Run], tests: Sequence[str], arguments: Namespace, console: Console
) -> None:
    if arguments.csv:
        _write(arguments.csv, storage.to_csv(runs), console)
    if arguments.plot:
        from . import charts

        charts.save(runs, tests, arguments.plot)
        console.print(f"Wrote {arguments.plot}", soft_wrap=True)


def _write(path: Path, text: str, console: Console) -> None:
    if path == STANDARD_OUTPUT:
        sys.stdout.write(text)
    else:
        path.write_text(text, encoding="utf-8")
        console.print(f"Wrote {path}", soft_wrap=True)
