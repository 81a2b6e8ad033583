"""What the host spends on launches, transfers and start-up: clwrap beside C and PyOpenCL."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import warnings
from dataclasses import asdict, replace
from pathlib import Path

import builds
import checks
import launches
import scaling
import small_calls
import startup
import temporaries
import transfers
import tuned
from timing import FOLDER, Bench, Row

import clwrap as cl

PARTS = {
    "launch": launches.measure,
    "temporaries": temporaries.measure,
    "transfer": transfers.measure,
    "start": startup.measure,
    "builds": builds.measure,
    "calls": small_calls.measure,
    "scaling": scaling.measure,
    "tuned": tuned.measure,
    "checks": checks.measure,
}


def launches_without_speedups(arguments: argparse.Namespace) -> list[Row]:
    """The C module is chosen at import, so this takes another process."""
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder, "results.json")
        command = [sys.executable, FOLDER, "launch", "--json", results]
        command += ["--quick"] * arguments.quick
        command += ["--device", arguments.device] if arguments.device else []
        environment = {**os.environ, "CLWRAP_NO_SPEEDUPS": "1"}
        subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
        rows = [Row(**fields) for fields in json.loads(results.read_text())["rows"]]
    wanted = ("kernel(...)", "PyOpenCL, set_scalar_arg_dtypes")
    job = "kernel(...) without the C module"
    return [replace(row, job=job) for row in rows if (row.job, row.rival) == wanted]


def figure(seconds: float, nbytes: int) -> str:
    if nbytes >= 1 << 20:
        return f"{nbytes / seconds / 1e9:.1f} GB/s"
    return f"{seconds * 1e3:.1f} ms" if seconds >= 1e-3 else f"{seconds * 1e6:.2f} us"


def show(row: Row) -> None:
    ours, theirs = figure(row.seconds, row.nbytes), figure(row.rival_seconds, row.nbytes)
    if row.nbytes:
        ratio = f"{row.rival_seconds / row.seconds:.2f} x the rate"
    else:
        ratio = f"{row.seconds / row.rival_seconds:.2f} x the time"
    print(f"{row.job:34} {ours:>10}   {row.rival:32} {theirs:>10}   {ratio}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="overhead", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of: {', '.join(PARTS)}")
    parser.add_argument("--device", help="a query such as gpu, 0:1 or part of a name")
    parser.add_argument("--quick", action="store_true", help="few rounds, and small sizes")
    parser.add_argument("--json", metavar="FILE", help="save the median seconds of each row")
    parser.add_argument("--plot", metavar="FILE", help="save a chart")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", module="pyopencl")  # about drivers' routine chatter
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"unknown part {unknown.pop()!r}")
    try:
        bench = Bench(cl.select_device(arguments.device), arguments.quick)
    except cl.NoDeviceError as error:
        parser.exit(1, f"{error}\n")

    title = f"{bench.device.name} ({bench.device.platform.name})"
    print(title)
    rows: list[Row] = []
    for part in arguments.parts or PARTS:
        measured = PARTS[part](bench)
        if part == "launch" and os.environ.get("CLWRAP_NO_SPEEDUPS", "0") == "0":
            measured += launches_without_speedups(arguments)
        for row in measured:
            show(row)
        rows += measured
    if arguments.json:
        results = {"device": title, "rows": [asdict(row) for row in rows]}
        Path(arguments.json).write_text(json.dumps(results, indent=1))
    if arguments.plot:
        import chart

        chart.draw(title, rows, arguments.plot)


if __name__ == "__main__":
    main()
