"""The measuring commands of examples/microbench, at small sizes on every device."""

import csv
import io
import json
import math
import os
import shutil
import signal
import subprocess
import sys
import textwrap
import threading
from pathlib import Path

import pytest

import clwrap as cl

pytest.importorskip("rich")
pytest.importorskip("matplotlib")

pytestmark = [pytest.mark.examples, pytest.mark.slow]

MICROBENCH = Path(__file__).parents[2] / "examples" / "microbench"
BRIEFLY = ["--quick", "--samples", "2", "--target-ms", "1"]
KIB, MIB = 1 << 10, 1 << 20


@pytest.fixture(autouse=True)
def long_loops(device):
    if "llvmpipe" in device.name:
        pytest.skip("llvmpipe ends a work item's loops after 65,535 rounds")


@pytest.fixture
def microbench(device_query, tmp_path):
    """Run a command in an empty folder. `prelude` is Python that runs first, in its process."""

    def run(*arguments, status=0, folder=MICROBENCH, prelude=None, env=None):
        program = [folder]
        if prelude is not None:
            start = f"import runpy; runpy.run_path({str(folder)!r}, run_name='__main__')"
            program = ["-c", f"import clwrap as cl\n{textwrap.dedent(prelude)}\n{start}"]
        result = subprocess.run(
            [sys.executable, *program, *arguments, "--device", device_query],
            cwd=tmp_path,
            env={**os.environ, "PYTHONIOENCODING": "utf-8", **(env or {})},
            capture_output=True,
            encoding="utf-8",
            timeout=150,
        )
        assert result.returncode == status, result.stdout + result.stderr
        assert "Traceback" not in result.stderr
        assert "BuildWarning" not in result.stderr
        return result

    return run


@pytest.fixture
def measure(microbench):
    """Run one test briefly, and return its part of the JSON."""

    def run(*arguments, **options):
        (test,) = json.loads(microbench(*arguments, *BRIEFLY, "--json", **options).stdout)["tests"]
        return test

    return run


def measured_sizes(test):
    """The sizes of each series that have a sound figure."""
    sizes = {}
    for point in test["points"]:
        if point["error"] is None:
            assert 0 <= point["low"] <= point["median"] <= point["high"] < math.inf
            assert point["median"] > 0 or test["name"] == "launch"  # a timer may be too coarse
            assert point["samples"] == 2
            sizes.setdefault(point["series"], []).append(point["size"])
    return sizes


def test_devices_are_listed_by_platform(microbench, device, device_query, tmp_path):
    result = microbench("devices", "--json", "--csv", "devices.csv", env={"COLUMNS": "300"})
    listed = json.loads(result.stdout)
    assert [cl.select_device(each["position"]) for each in listed] == cl.devices()
    assert [each["position"] for each in listed if each["selected"]] == [device_query]
    rows = csv.DictReader(io.StringIO((tmp_path / "devices.csv").read_text()))
    assert [row["name"] for row in rows] == [each.name for each in cl.devices()]
    assert device.name in result.stderr.split(device.platform.name, 1)[1]


def test_latency_in_every_mode(measure, device):
    test = measure("latency", "--max-size", "12K", "--stride", "128")
    sizes = [2 * KIB, 4 * KIB, 8 * KIB, 12 * KIB]
    expected = {"global scalar": sizes, "global vector": sizes, "constant": sizes}
    expected |= {"local": [4 * KIB]} | ({"texture": sizes} if device.image_support else {})
    assert measured_sizes(test) == expected
    assert (test["unit"], test["settings"]["stride"]) == ("ns", 128)


def test_latency_fits_the_device(measure):
    small_device = """
        cl.Device.max_constant_buffer_size = 4096
        cl.Device.max_mem_alloc_size = 16384
        cl.Device.image_support = False
    """
    test = measure("latency", "--modes", "scalar", "constant", "texture", prelude=small_device)
    assert measured_sizes(test) == {
        "global scalar": [2 * KIB, 4 * KIB, 8 * KIB, 16 * KIB],
        "constant": [2 * KIB, 4 * KIB],
    }
    assert "The device limits the constant mode to 4 KiB." in test["notes"]
    assert any("no images" in note for note in test["notes"])


def test_tlb(measure):
    test = measure("tlb", "--page-size", "8K", "--max-size", "128K")
    sizes = [32 * KIB, 64 * KIB, 128 * KIB]
    assert measured_sizes(test) == {"one element per page": sizes, "same elements, packed": sizes}


def test_link_keeps_the_three_routes_apart(microbench):
    spy = """
        import atexit, os, sys
        seen = {}
        def watch(name, method):
            def watched(buffer, queue, host):
                route = name, os.environ["CLWRAP_STAGING"], host.flags.owndata
                seen[route] = None
                return method(buffer, queue, host)
            setattr(cl.Buffer, name, watched)
        watch("write_async", cl.Buffer.write_async)
        watch("read_async", cl.Buffer.read_async)
        atexit.register(lambda: print(list(seen), file=sys.stderr))
    """
    sizes = ["--min-size", "8M", "--max-size", "8M"]
    result = microbench("link", *BRIEFLY, *sizes, "--json", prelude=spy)
    assert list(measured_sizes(json.loads(result.stdout)["tests"][0]).items()) == [
        (f"to {end}, {route}", [8 * MIB])
        for end in ("device", "host")
        for route in ("driver", "staged", "pinned")
    ]
    routes = [("0", True), ("1", True), ("0", False)]
    expected = [(name, *route) for name in ("write_async", "read_async") for route in routes]
    assert str(expected) in result.stderr


@pytest.mark.parametrize("pattern", ["sliced", "interleaved"])
def test_bandwidth(measure, pattern):
    test = measure("bandwidth", "--pattern", pattern, "--min-size", "4K", "--max-size", "8K")
    assert measured_sizes(test) == {"read": [4 * KIB, 8 * KIB], "write": [4 * KIB, 8 * KIB]}


def test_compute(measure, device):
    expected = ["FP32", "FP64", "INT32"] if device.double_fp_config else ["FP32", "INT32"]
    assert list(measured_sizes(measure("compute"))) == expected


def test_launch_as_csv(microbench, device):
    rows = list(csv.DictReader(io.StringIO(microbench("launch", *BRIEFLY, "--csv").stdout)))
    assert {(row["device"], row["unit"], row["error"]) for row in rows} == {(device.name, "µs", "")}
    medians = {row["series"]: float(row["median"]) for row in rows}
    assert len(medians) == 5
    assert medians["launch and wait"] > 0


def test_report_runs_every_test(microbench, device, tmp_path):
    sizes = ["--min-size", "16K", "--max-size", "16K", "--page-size", "4K"]
    microbench("report", *BRIEFLY, *sizes, "--json", "run.json")
    run = json.loads((tmp_path / "run.json").read_text())
    assert (run["format"], run["version"], run["complete"]) == ("clwrap-microbench", 1, True)
    assert run["device"]["name"] == device.name
    assert run["settings"] == {"quick": True, "target_ms": 1, "samples": 2, "warm_up_ms": 100}
    names = [test["name"] for test in run["tests"] if measured_sizes(test)]
    assert names == ["latency", "tlb", "link", "bandwidth", "compute", "launch"]
    assert (tmp_path / "report.html").read_text("utf-8").count("data:image/svg+xml") == 6


def test_every_test_notices_wrong_results(microbench, tmp_path):
    broken = shutil.copytree(MICROBENCH, tmp_path / "broken" / "microbench")
    for file, right, wrong in [
        ("chase.cl", "uint step = 0", "uint step = 1"),
        ("chase_texture.cl", "kernel void", "this does not build"),
        ("bandwidth.cl", "uint sum = 0", "uint sum = 1"),
        ("bandwidth.cl", "index ^ key", "index | key"),
        ("compute.cl", "+ addend", "- addend"),
        ("launch.cl", "+= 1", "+= 2"),
    ]:
        path = broken / "kernels" / file
        path.write_text(path.read_text().replace(right, wrong))
    lose_last_byte = """
        write, read = cl.Buffer.write_async, cl.Buffer.read_async
        cl.Buffer.write_async = lambda buffer, queue, host: write(buffer[:-1], queue, host[:-1])
        cl.Buffer.read_async = lambda buffer, queue, host: read(buffer[:-1], queue, host[:-1])
    """
    arguments = ["--min-size", "4K", "--max-size", "4K", "--page-size", "1K", "--json"]
    result = microbench(
        "report", *BRIEFLY, *arguments, folder=broken, prelude=lose_last_byte, status=1
    )
    run = json.loads(result.stdout)
    assert [bool(test["points"]) for test in run["tests"]] == [True] * 6
    for point in (point for test in run["tests"] for point in test["points"]):
        assert point["median"] is None
        reason = "does not build" if point["series"] == "texture" else "wrong "
        assert reason in point["error"]


def test_a_failed_size_is_marked_and_loses_nothing(microbench):
    refuse_4_kib = """
        from_array = cl.Buffer.from_array
        def refuse(context, array):
            if array.nbytes == 4096:
                raise cl.OutOfMemoryError(-4, "clCreateBuffer")
            return from_array(context, array)
        cl.Buffer.from_array = refuse
    """
    arguments = ["latency", *BRIEFLY, "--modes", "scalar", "--max-size", "8K", "--json"]
    result = microbench(*arguments, prelude=refuse_4_kib, status=1)
    (test,) = json.loads(result.stdout)["tests"]
    assert measured_sizes(test) == {"global scalar": [2 * KIB, 8 * KIB]}
    assert "Failed: global scalar at 4 KiB: clCreateBuffer failed" in result.stderr


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_ctrl_c_keeps_the_points_so_far(device_query, tmp_path):
    arguments = ["latency", "--modes", "scalar", "--json", "run.json", "--device", device_query]
    with subprocess.Popen(
        [sys.executable, MICROBENCH, *arguments],
        cwd=tmp_path,
        env={**os.environ, "FORCE_COLOR": "1", "TERM": "xterm", "PYTHONIOENCODING": "utf-8"},
        stdout=subprocess.PIPE,
        encoding="utf-8",
    ) as process:
        deadline = threading.Timer(120, process.kill)
        deadline.start()
        # The first figure in the live table.
        next(line for line in process.stdout if "±" in line)
        process.send_signal(signal.SIGINT)
        rest = process.stdout.read()
        deadline.cancel()
    assert process.returncode == 130
    assert "Interrupted" in rest
    run = json.loads((tmp_path / "run.json").read_text())
    points = run["tests"][0]["points"]
    assert not run["complete"]
    assert 1 <= len(points) < 35
    assert (points[0]["size"], points[0]["samples"]) == (2 * KIB, 7)


def test_ctrl_c_in_a_finalizer_is_not_lost(device_query, run_python):
    arguments = ["latency", *BRIEFLY, "--modes", "scalar", "--json", "--device", device_query]
    script = f"""
        import runpy, signal, sys
        import clwrap as cl

        class Unlucky:
            def __del__(self):
                signal.raise_signal(signal.SIGINT)

        from_array = cl.Buffer.from_array
        def interrupted(context, array):
            if array.nbytes == 4096:
                Unlucky()
            return from_array(context, array)
        cl.Buffer.from_array = interrupted
        sys.argv[1:] = {arguments}
        runpy.run_path({str(MICROBENCH)!r}, run_name="__main__")
    """
    (test,) = json.loads(run_python(script, status=130).stdout)["tests"]
    assert measured_sizes(test) == {"global scalar": [2 * KIB, 4 * KIB]}


def test_show_redraws_the_chart_after_each_point(microbench, tmp_path):
    backend = """
        from matplotlib.backend_bases import FigureManagerBase
        from matplotlib.backends.backend_agg import FigureCanvasAgg

        class FigureManager(FigureManagerBase):
            def show(self):
                pass

            @classmethod
            def start_main_loop(cls):
                print("window stays open")

        class FigureCanvas(FigureCanvasAgg):
            manager_class = FigureManager

            def flush_events(self):
                print("points drawn:", len(self.figure.axes[0].lines[0].get_xdata()))
    """
    (tmp_path / "screen.py").write_text(textwrap.dedent(backend))
    search_path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    env = {"MPLBACKEND": "module://screen", "PYTHONPATH": search_path}
    arguments = ["latency", *BRIEFLY, "--modes", "scalar", "--max-size", "4K", "--show"]
    output = microbench(*arguments, env=env).stdout
    assert output.index("drawn: 1") < output.index("drawn: 2") < output.index("window stays open")
