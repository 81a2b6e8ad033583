"""The array benchmark runs as a user would run it, and reports a library that goes wrong."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import skip_if_simulated, skip_on_rusticl

pytestmark = [
    pytest.mark.examples,
    pytest.mark.slow,
    pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.1.0", reason="needs NumPy 2.1"),
]

EXAMPLE = Path(__file__).parents[2] / "examples" / "array_speed"

# Runs the example with one of its NumPy's functions replaced.
WITH_A_FAULT = """
import runpy, sys, numpy as np
sys.path.insert(0, sys.argv[1])
import libraries

def faulty(device, make=libraries.MAKERS["numpy"]):
    library = make(device)
    library.xp.zeros_like = {zeros_like}
    return library

libraries.MAKERS["numpy"] = faulty
runpy.run_path(sys.argv.pop(1), run_name="__main__")
"""


@pytest.fixture
def run(tmp_path, device, device_query):
    """Run the quick benchmark in the test's own folder. Returns all that it printed."""
    skip_if_simulated(device)

    def run(options, *, status=0, before=()):
        command = [sys.executable, *before, EXAMPLE, "--quick", "--device", device_query]
        result = subprocess.run(
            [*command, "--json", "times.json", *options.split()],
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=170,
        )
        assert result.returncode == status, result.stdout
        return result.stdout

    return run


@pytest.fixture
def saved(tmp_path):
    return lambda: json.loads((tmp_path / "times.json").read_text())


def test_programs_run_plain_and_fused_and_are_summed_up(run, saved, tmp_path):
    pytest.importorskip("matplotlib")
    output = run("--programs --only life elimination --plot chart.png")
    rows = saved()["rows"]
    assert [list(times) for times in rows.values()] == [["clwrap", "fused", "NumPy"]] * 2
    assert (tmp_path / "chart.png").read_bytes().startswith(b"\x89PNG")
    for ours, theirs in [("clwrap", "NumPy"), ("fused", "clwrap")]:
        ratios = [times[ours] / times[theirs] for times in rows.values()]
        found = re.search(rf"{ours} over {theirs}: geometric mean (\S+) .*\n +(\S+)", output)
        assert float(found[1]) == pytest.approx(np.sqrt(np.prod(ratios)), abs=0.01)
        assert float(found[2]) == pytest.approx(max(ratios), abs=0.01)


def test_the_main_table_runs_without_a_rival(run, saved):
    output = run("--libraries clwrap --only copy")
    assert list(saved()["rows"]) == ["copy", "copy of a transpose"]
    assert re.search(r"^copy +[\d.]+ +100%$", output, re.MULTILINE)


@pytest.mark.parametrize(
    ("zeros_like", "message"),
    [
        ("np.ones_like", "clwrap: ValueError: differs from NumPy by up to 1.0"),
        ("lambda x: np.zeros(3)", "clwrap: ValueError: the shape is (1024,), but (3,) in NumPy"),
        ("lambda x: 1 // 0", "NumPy: ZeroDivisionError"),
    ],
)
def test_a_failure_is_reported_and_the_run_goes_on(run, saved, zeros_like, message):
    script = WITH_A_FAULT.format(zeros_like=zeros_like)
    output = run("--operations --only zeros_like +=", status=1, before=["-c", script])
    [failure] = saved()["failures"]
    assert failure.startswith(f"zeros_like of 1,024, {message}")
    assert failure in output
    assert list(saved()["rows"]["y += x of 1,024"]) == ["clwrap", "NumPy"]


def test_a_word_that_no_row_has_gets_a_message(run):
    assert "no row has nonesuch in its label" in run("--only nonesuch", status=1)


@pytest.mark.parametrize(
    ("table", "count"),
    [
        ("", 19),
        ("--programs", 9),
        ("--operations", 11),
        ("--statistics", 33),
        ("--fft", 33),
        ("--lengths", 20),
        ("--linalg", 24),
        ("--ndimage", 18),
        ("--sweep", 70),
    ],
)
def test_every_row_agrees_with_numpy(run, saved, table, count, device):
    if table in ("--fft", "--lengths"):
        skip_on_rusticl(device, "takes minutes to build so many transforms")
    if "cl_khr_fp64" not in device.extensions:
        count -= {"--fft": 5, "--sweep": 11}.get(table, 0)
    run(table)
    rows = saved()["rows"]
    assert len(rows) == count
    assert all({"clwrap", "NumPy"} <= set(times) for times in rows.values())
