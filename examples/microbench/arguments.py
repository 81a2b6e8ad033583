"""The command line."""

import argparse
import os
from pathlib import Path

from .benchmarks import BENCHMARKS
from .benchmarks.bandwidth import PATTERNS
from .benchmarks.latency import MODES
from .sizes import parse_size
from .timing import LONGEST_TARGET_MS

STANDARD_OUTPUT = Path("-")

_MEASURING_COMMANDS = {
    "latency": "the time of a load against the size of the working set",
    "tlb": "the cost of address translation, with one element in each page",
    "link": "transfer rates between the host and the device",
    "bandwidth": "read and write rates against the size of the working set",
    "compute": "peak FP32, FP64 and integer rates",
    "launch": "the latency of a kernel launch",
    "report": "all the tests, in one HTML page",
}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="microbench", description="Measure an OpenCL device's caches, memory and arithmetic."
    )
    parser.set_defaults(json=None, csv=None, plot=None, show=False, output=None, source=None)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add_command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=f"Show {summary}.")

    devices = add_command("devices", "the devices, grouped by platform")
    _add_device(devices)
    _add_data(devices, "json", "csv")

    for name, summary in _MEASURING_COMMANDS.items():
        command = add_command(name, summary)
        _add_device(command)
        _add_timing(command)
        _add_test_options(command, name)
        _add_data(command, "json", "csv")
        _add_chart(command)
    _add_report_options(commands.choices["report"])

    compare = add_command("compare", "saved runs, overlaid on one chart")
    compare.add_argument("baseline", type=Path, metavar="A.json", help="the run to compare with")
    compare.add_argument("others", type=Path, nargs="+", metavar="B.json", help="the other runs")
    compare.add_argument("--test", choices=BENCHMARKS, help="only this test")
    _add_data(compare, "csv")
    _add_chart(compare)

    arguments = parser.parse_args()
    if arguments.json == arguments.csv == STANDARD_OUTPUT:
        parser.error("--json and --csv cannot both go to standard output: give one a file")
    return arguments


def _add_device(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--device", metavar="QUERY", help="gpu, cpu, a position such as 0:1, or part of a name"
    )


def _add_timing(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--quick", action="store_true", help="fewer and smaller sizes, and shorter samples")
    add("--samples", type=_count, metavar="N", help="samples for each point (7; quick: 3)")
    add("--target-ms", type=_target, metavar="MS", help="the length of a sample (20; quick: 5)")


def _add_test_options(command: argparse.ArgumentParser, name: str) -> None:
    add = command.add_argument
    if name not in ("compute", "launch"):
        add("--min-size", type=_size, metavar="SIZE", help="the smallest size, such as 64K")
        add("--max-size", type=_size, metavar="SIZE", help="the largest size, such as 256M")
    if name in ("latency", "tlb", "report"):
        add("--stride", type=_size, metavar="SIZE", help="the bytes between elements (64)")
    if name in ("latency", "report"):
        add("--modes", nargs="+", choices=MODES, help="the kinds of memory to chase through (all)")
    if name in ("tlb", "report"):
        add("--page-size", type=_size, metavar="SIZE", help="the bytes in a page (CPU 4K, GPU 64K)")
    if name in ("bandwidth", "report"):
        add("--pattern", choices=PATTERNS, help="the access order (CPU sliced, GPU interleaved)")


def _add_report_options(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "-o",
        "--output",
        type=_output,
        default="report.html",
        metavar="FILE",
        help="the page to write (report.html)",
    )
    command.add_argument(
        "--from", dest="source", type=Path, metavar="FILE", help="use a saved run; measure nothing"
    )


def _add_data(command: argparse.ArgumentParser, *formats: str) -> None:
    for name in formats:
        command.add_argument(
            f"--{name}",
            type=_output,
            nargs="?",
            const=STANDARD_OUTPUT,
            metavar="FILE",
            help=f"write {name.upper()} to a file, or else to standard output",
        )


def _add_chart(command: argparse.ArgumentParser) -> None:
    command.add_argument("--plot", type=_chart, metavar="FILE", help="write a chart: png, svg, pdf")
    command.add_argument("--show", action="store_true", help="show a live chart in a window")


def _size(text: str) -> int:
    try:
        return parse_size(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(error) from None


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(text)


def _target(text: str) -> int:
    milliseconds = _count(text)
    if milliseconds > LONGEST_TARGET_MS:
        raise argparse.ArgumentTypeError(
            f"launches of over {LONGEST_TARGET_MS} ms risk a display's watchdog: use --samples"
        )
    return milliseconds


def _output(text: str) -> Path:
    """A path that can be written, which is better known before the run than after it."""
    path = Path(text)
    if path == STANDARD_OUTPUT:
        return path
    if not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"there is no folder {str(path.parent)!r}")
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise argparse.ArgumentTypeError(f"cannot write to {text!r}")
    return path


def _chart(text: str) -> Path:
    path = _output(text)
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise argparse.ArgumentTypeError(f"{text!r} must end in .png, .svg or .pdf")
    return path
