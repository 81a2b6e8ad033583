"""The speed of clwrap's arrays, beside NumPy, CuPy, PyTorch and others where installed."""

import argparse
import json
import sys
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import fourier
import imaging
import jobs
import linear_algebra
import operations
import programs
import summaries
from libraries import MAKERS, default_rivals
from rows import Row
from table import Table
from timing import Failures, first_call, measure

import clwrap as cl

TABLES = {
    "programs": "whole programs, plain and fused",
    "operations": "indexing, joining, tiny arrays and odd sizes",
    "statistics": "sums by index, medians, padding, skipped NaNs and einsum",
    "fft": "Fourier transforms",
    "lengths": "Fourier transforms of awkward and random lengths",
    "linalg": "factorisations and solvers",
    "ndimage": "image operations",
    "cliffs": "image operations with awkward windows, dtypes, shapes and masks",
    "sweep": "awkward layouts",
}
FIRST_CALL = "a first call"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="array_speed", description=__doc__)
    parser.set_defaults(table="main")
    tables = parser.add_mutually_exclusive_group()
    for name, about in TABLES.items():
        tables.add_argument(
            f"--{name}", dest="table", action="store_const", const=name, help=f"time {about}"
        )
    parser.add_argument("--device", help="a query such as gpu, 0:1 or part of a name")
    parser.add_argument(
        "--only",
        nargs="+",
        action="extend",
        metavar="WORD",
        help="only the rows that have one of these in their label",
    )
    parser.add_argument(
        "--libraries",
        nargs="+",
        choices=["clwrap", "torch", "cupy", "pyopencl", "pyclesperanto", "numpy"],
        help="the contenders, of which clwrap is always one",
    )
    parser.add_argument("--compile", action="store_true", help="add torch.compile to --programs")
    parser.add_argument("--quick", action="store_true", help="small arrays, once, beside NumPy")
    parser.add_argument("--json", metavar="FILE", help="save the median seconds of each row")
    parser.add_argument("--plot", metavar="FILE", help="save a chart")
    arguments = parser.parse_args()
    if arguments.compile and arguments.table != "programs":
        parser.error("--compile needs --programs")
    return arguments


def contenders(arguments: argparse.Namespace, device: cl.Device) -> list[str]:
    names = {"clwrap"}
    if arguments.libraries or arguments.quick:
        names.update(arguments.libraries or ["numpy"])
    else:
        rivals = default_rivals(device)
        names.update(rivals[:1] if arguments.table == "sweep" else rivals)
    if arguments.table != "main":
        names.discard("pyopencl")
    if arguments.table in ("ndimage", "cliffs"):
        names.discard("torch")
    if arguments.table != "ndimage":
        names.discard("pyclesperanto")
    if arguments.table == "programs":
        names.add("fused")
    if arguments.compile:
        names.add("torch.compile")
    return [name for name in MAKERS if name in names]


def rows_for(arguments: argparse.Namespace, device: cl.Device, modules: list[str]) -> Iterator[Row]:
    is_cpu, has_doubles = cl.DeviceType.CPU in device.type, "cl_khr_fp64" in device.extensions
    if arguments.table in ("main", "sweep"):
        side = 96 if arguments.quick else 4096 if is_cpu else 8192
        print(f"Arrays have {side} x {side} elements, unless a row says otherwise.")
        is_main = arguments.table == "main"
        return jobs.main_rows(side) if is_main else jobs.sweep_rows(side, has_doubles)
    scale = "small" if arguments.quick else "medium" if is_cpu or "numpy" in modules else "large"
    if arguments.table == "lengths":
        return fourier.length_rows(scale)
    if arguments.table == "cliffs":
        return imaging.cliff_rows(scale)
    topics = {"statistics": summaries, "fft": fourier, "linalg": linear_algebra, "ndimage": imaging}
    if arguments.table in topics:
        return topics[arguments.table].rows(scale, has_doubles)
    return programs.rows(scale) if arguments.table == "programs" else operations.rows(scale)


def is_chosen(label: str, words: list[str] | None) -> bool:
    return not words or any(word.lower() in label.lower() for word in words)


def run(arguments: argparse.Namespace, device: cl.Device, failures: Failures) -> Table:
    libraries = {}
    for module in contenders(arguments, device):
        with failures.noting(module):
            libraries[module] = MAKERS[module](device)
    rows = rows_for(arguments, device, list(libraries))
    is_main = arguments.table == "main"
    table = Table(
        [each.name for each in libraries.values()],
        label_width=56 if arguments.table in ("sweep", "ndimage", "cliffs") else 40,
        last_heading="of the copy rate" if is_main else "",
    )
    for row in rows:
        if is_chosen(row.label, arguments.only):
            times = measure(row, list(libraries.values()), 1 if arguments.quick else 5, failures)
            table.add(row.label, times, row.passes)
    if is_main and not arguments.quick and is_chosen(FIRST_CALL, arguments.only):
        with failures.noting(FIRST_CALL):
            building = [module for module in ("clwrap", "cupy") if module in libraries]
            times = {libraries[each].name: first_call(each, device.name) for each in building}
            table.add(FIRST_CALL, times)
    table.sum_up(worst_count=5 if arguments.table in ("sweep", "lengths", "cliffs") else 1)
    return table


def main() -> None:
    arguments = parse_arguments()
    warnings.filterwarnings("ignore", module="pyopencl")  # about drivers' routine chatter
    try:
        device = cl.select_device(arguments.device)
    except cl.NoDeviceError as error:
        sys.exit(str(error))
    title = f"{device.name} ({device.platform.name})"
    print(title)
    failures, start = Failures(), time.perf_counter()
    rows = run(arguments, device, failures).rows
    if not rows:
        sys.exit(f"no row has {' or '.join(arguments.only)} in its label")
    print(f"\nThe run took {time.perf_counter() - start:.0f} s.")
    if arguments.json:
        saved = {"device": title, "rows": rows, "failures": failures}
        Path(arguments.json).write_text(json.dumps(saved, indent=1))
    if arguments.plot:
        import chart

        chart.draw(title, rows, arguments.plot)
    if failures:
        sys.exit("\n".join(["\nFailed:", *failures]))


if __name__ == "__main__":
    main()
