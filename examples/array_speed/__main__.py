"""The speed of clwrap's arrays, beside NumPy, PyOpenCL, CuPy and PyTorch where installed."""

import argparse
import json
import warnings
from pathlib import Path

import numpy as np
from jobs import MAIN, SWEEP
from libraries import MAKERS, Library, installed
from timing import first_call, measure

import clwrap as cl

Times = dict[str, float]


def ratio(times: Times) -> float:
    """Our time over the faster of PyTorch's and CuPy's or, without those, over NumPy's."""
    on_gpu = [times[name] for name in ("PyTorch", "CuPy") if name in times]
    return times["clwrap"] / min(on_gpu, default=times.get("NumPy", np.nan))


def heading(libraries: list[Library], last: str = "") -> None:
    names = "".join(f"{each.name:>10}" for each in libraries)
    print(f"\n{'ms':56}{names}{'ratio':>8}  {last}")


def show(label: str, times: Times, libraries: list[Library], last: str = "") -> None:
    cells = [f"{1e3 * times[each.name]:.4g}" if each.name in times else "" for each in libraries]
    row = "".join(f"{cell:>10}" for cell in cells)
    against = f"{ratio(times):.2f}" if len(times) > 1 else ""
    print(f"{label:56}{row}{against:>8}  {last}", flush=True)


def main_table(libraries: list[Library], side: int, rounds: int) -> dict[str, Times]:
    heading(libraries, "of the copy rate")
    rows: dict[str, Times] = {}
    for job in MAIN:
        times = rows[job.label] = measure(job, libraries, side, rounds)
        copying = min(seconds for name, seconds in rows["copy"].items() if name != "NumPy")
        share = job.passes / 2 * copying / times["clwrap"]
        show(job.label, times, libraries, f"{share:.0%}" if share else "")
    return rows


def sweep(libraries: list[Library], side: int, rounds: int) -> dict[str, Times]:
    by_name = {each.name: each for each in libraries}
    pair = [by_name["clwrap"], by_name.get("PyTorch", by_name["NumPy"])]
    heading(pair)
    rows = {}
    for job in sorted(SWEEP, key=lambda job: job.dtype):
        is_wide = np.dtype(job.dtype).itemsize > 4
        rows[job.label] = measure(job, pair, side // 2 if is_wide else side, rounds)
        show(job.label, rows[job.label], pair)
    print("\nThe worst five:")
    for label in sorted(rows, key=lambda label: -ratio(rows[label]))[:5]:
        show(label, rows[label], pair)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(prog="array_speed", description=__doc__)
    parser.add_argument("--device", help="a query such as gpu, 0:1 or part of a name")
    parser.add_argument("--sweep", action="store_true", help="time awkward layouts instead")
    parser.add_argument("--quick", action="store_true", help="small arrays, beside NumPy alone")
    parser.add_argument("--json", metavar="FILE", help="save the median seconds of each row")
    parser.add_argument("--plot", metavar="FILE", help="save a chart")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", module="pyopencl")  # about drivers' routine chatter
    try:
        device = cl.select_device(arguments.device)
    except cl.NoDeviceError as error:
        parser.exit(1, f"{error}\n")
    title = f"{device.name} ({device.platform.name})"
    side, rounds = 4096 if cl.DeviceType.CPU in device.type else 8192, 7
    modules = installed(device)
    if arguments.quick:
        side, rounds, modules = 96, 1, ["clwrap", "numpy"]
    libraries = [MAKERS[module](device) for module in modules]
    print(f"{title}, {side} x {side} elements")
    rows = (sweep if arguments.sweep else main_table)(libraries, side, rounds)
    if not arguments.sweep and not arguments.quick:
        pairs = zip(modules, libraries, strict=True)
        building = {each.name: module for module, each in pairs if module in ("clwrap", "cupy")}
        times = {name: first_call(module, device.name) for name, module in building.items()}
        rows["a first call"] = times
        show("a first call", times, libraries)
    if arguments.json:
        Path(arguments.json).write_text(json.dumps({"device": title, "rows": rows}, indent=1))
    if arguments.plot:
        import chart

        chart.draw(title, rows, arguments.plot)


if __name__ == "__main__":
    main()
