import json
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import skip_on_rusticl

OVERHEAD = Path(__file__).parents[2] / "examples" / "overhead"


@pytest.mark.examples
@pytest.mark.slow
def test_every_part_runs_and_checks_its_data(device, device_query, asynchronous, tmp_path):
    skip_on_rusticl(device, "blocks a query of a running kernel's status")
    pytest.importorskip("pyopencl")
    pytest.importorskip("matplotlib")
    results, chart = tmp_path / "results.json", tmp_path / "chart.png"
    options = ["--quick", "--device", device_query, "--json", results, "--plot", chart]
    subprocess.run([sys.executable, OVERHEAD, *options], check=True, timeout=150)
    rows = json.loads(results.read_text())["rows"]
    sections = {"launch", "temporaries", "sizes", "large", "calls", "scaling", "tuned"}
    assert {row["section"] for row in rows} >= sections
    assert all(row["seconds"] > 0 and row["rival_seconds"] > 0 for row in rows)
    assert chart.read_bytes().startswith(b"\x89PNG")
