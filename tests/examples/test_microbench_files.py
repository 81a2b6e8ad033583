"""The parts of examples/microbench that measure nothing: files, charts, options and scaling.

data/microbench_v1.json is frozen: every later version must go on reading it. It is part of a
run on an H100, with a failed point added.
"""

import base64
import csv
import importlib
import io
import json
import math
import os
import re
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

pytest.importorskip("rich")
pytest.importorskip("matplotlib")

pytestmark = [pytest.mark.examples, pytest.mark.slow]

EXAMPLES = Path(__file__).parents[2] / "examples"
SAMPLE = Path(__file__).parents[1] / "data" / "microbench_v1.json"
KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30


@pytest.fixture
def module(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    return lambda name: importlib.import_module(f"microbench.{name}")


@pytest.fixture
def microbench(module, monkeypatch, capsys, tmp_path):
    """Run a command in this process, in an empty folder. Returns what it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "200")

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["microbench", *map(str, arguments)])
        try:
            code = module("commands").main()
        except SystemExit as exit:
            code = exit.code
        printed = capsys.readouterr()
        assert code == status, printed
        return printed

    return run


def sample():
    return json.loads(SAMPLE.read_text("utf-8"))


def saved(document):
    Path("edited.json").write_text(json.dumps(document))
    return "edited.json"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.links = set(), [], []
        self.feed(Path(path).read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.texts.append(text)


def test_version_1_is_read_in_full(microbench):
    assert json.loads(microbench("report", "--from", SAMPLE, "--json").out) == sample()


def test_unknown_fields_are_ignored(microbench):
    document = sample()
    document["later"] = document["device"]["later"] = document["tests"][0]["points"][0]["later"] = 1
    assert json.loads(microbench("report", "--from", saved(document), "--json").out) == sample()


def test_the_report_is_one_page_with_the_cache_levels(microbench):
    microbench("report", "--from", SAMPLE, "-o", "page.html")
    page = Page("page.html")
    assert (
        "Level 1|up to 128 KiB|20.1 ns|Level 2|up to 24 MiB|139 ns|Memory|from 64 MiB|344 ns"
        in "|".join(text for text in page.texts if text.strip())
    )
    assert "Failed: texture at 1 GiB: an example of a failed point" in page.texts
    assert len(page.links) == 2
    for link in page.links:
        chart = base64.b64decode(link.removeprefix("data:image/svg+xml;base64,"), validate=True)
        assert ElementTree.fromstring(chart).tag.endswith("svg")


def test_device_names_stay_text(microbench):
    name = '=HYPERLINK("x"),<script>[/red] $\\oops{$ &amp;'
    document = sample()
    document["device"]["name"] = name
    printed = microbench("report", "--from", saved(document), "--csv")
    assert {row["device"] for row in csv.DictReader(io.StringIO(printed.out))} == {"'" + name}
    page = Page("report.html")
    assert name in page.texts
    assert "script" not in page.tags
    assert name in microbench("compare", SAMPLE, "edited.json").out
    assert Path("compare.png").read_bytes().startswith(b"\x89PNG")


def test_compare_overlays_runs(microbench):
    slower = sample()
    slower["device"]["name"] = "Half as fast"
    for point in slower["tests"][0]["points"][:-1]:
        point.update({key: 2 * point[key] for key in ("median", "low", "high")})
    printed = microbench("compare", SAMPLE, saved(slower), "--test", "latency", "--plot", "c.svg")
    assert re.search(r"global scalar at 256 MiB +344 ±0% +68[789] ±0% \(2x\)", printed.out)
    assert "FP32" not in printed.out
    chart = Path("c.svg").read_text("utf-8")
    assert "1: NVIDIA H100" in chart
    assert "2: Half as fast" in chart


def test_compare_needs_a_test_in_common(microbench):
    other = sample() | {"tests": []}
    assert "no test in common" in microbench("compare", SAMPLE, saved(other), status=2).err


def test_show_without_a_display_says_so(microbench):
    import matplotlib.pyplot

    matplotlib.pyplot.switch_backend("agg")
    printed = microbench("compare", SAMPLE, SAMPLE, "--test", "compute", "--show")
    matplotlib.pyplot.close("all")
    assert "--show needs a display" in printed.out
    assert Path("compare.png").exists()


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (["version"], 2, "has format version 2, and this microbench reads up to 1"),
        (["version"], "1", "version must be a whole number"),
        (["format"], "other", "is not a microbench results file"),
        (["device"], {}, "device.name is missing"),
        (["tests", 1], None, "tests[1] must be an object"),
        (["tests", 0, "points", 3, "median"], "fast", "tests[0].points[3].median must be a number"),
        (["tests", 0, "points", 3, "high"], math.nan, "high is out of range"),
        (["tests", 0, "points", 3, "low"], 1e9, "between low and high"),
        (["tests", 0, "points", 3, "size"], -1, "size is out of range"),
        (["tests", 0, "points", 3, "size"], None, "must all have a size"),
    ],
)
def test_a_malformed_or_newer_file_is_refused(microbench, path, value, message):
    record = document = sample()
    for key in path[:-1]:
        record = record[key]
    record[path[-1]] = value
    error = microbench("compare", SAMPLE, saved(document), status=2).err
    assert "edited.json" in error
    assert message in error


@pytest.mark.parametrize("content", [b"", b'{"format": "clwrap-mi', b"\x89PNG\xff"])
def test_a_file_that_is_not_json_is_refused(microbench, content):
    Path("bad.json").write_bytes(content)
    assert "bad.json is not JSON" in microbench("report", "--from", "bad.json", status=2).err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("tlb --page-size 128 --stride 64", "must exceed twice --stride"),
        ("tlb --page-size 4K --max-size 4K", "must hold two pages"),
        ("latency --stride 6", "multiple of 4"),
        ("latency --min-size 2M --max-size 1M", "larger than --max-size"),
        ("latency --max-size lots", "is not a size"),
        ("latency --modes local --min-size 1M", "nothing to measure"),
        ("bandwidth --min-size 5K --max-size 7K", "power of two"),
        ("compute --target-ms 5000", "watchdog"),
        ("compute --samples 0", "at least 1"),
        ("compute --device no-such-device", "no device matches"),
        ("compute --json nowhere/run.json", "there is no folder"),
        ("compute --plot chart.txt", "must end in .png"),
        ("compute --json --csv", "cannot both"),
        ("compare absent.json absent.json", "absent.json"),
    ],
)
def test_bad_options_are_refused(microbench, arguments, message):
    assert message in microbench(*arguments.split(), status=2).err


def test_the_default_latency_curve_has_35_sizes(module):
    sizes = module("sizes").ladder(2 * KIB, GIB, fine=True)
    assert (len(sizes), sizes[0], sizes[-1]) == (35, 2 * KIB, GIB)


def test_a_chain_is_one_cycle(module, context, queue):
    chain = module("benchmarks.chase").Chain.through(context, np.arange(100) * 64, 6400)
    words, visited = chain.buffer.read(queue), [0]
    for _ in range(100):
        visited.append(int(words[visited[-1]]))
    assert visited[-1] == 0
    assert sorted(visited[1:]) == list(range(0, 1600, 16)) != visited[:-1]


@pytest.mark.parametrize("sets", [64, 1024, 4096])
def test_tlb_elements_do_not_share_cache_sets(module, sets):
    offsets = module("benchmarks.tlb").page_offsets(sets, 4 * KIB, 64)
    assert (offsets // (4 * KIB)).tolist() == list(range(sets))
    assert len(set(offsets // 64 % sets)) == sets


def test_cache_levels_survive_a_spike_and_a_cut_curve(module):
    results = module("results")
    latencies = [1, 1, 9, 1, 1.1, 2.5, 4, 4, 4.2, 4.4, 11, 30, 31, 31]
    points = [results.Point.of("global scalar", 2 * KIB << i, [x]) for i, x in enumerate(latencies)]
    levels = module("levels").cache_levels(results.Result("latency", "", "ns", {}, [], points))
    assert [(level.name, level.reach, level.nanoseconds) for level in levels] == [
        ("Level 1", "up to 32 KiB", 1),
        ("Level 2", "up to 1 MiB", 4.1),
        ("Level 3", "from 4 MiB", 31),
    ]


@pytest.mark.parametrize(
    ("nanoseconds", "iterations"), [(100, 200_000), (1e-6, 1 << 31), (0, 1 << 31), (1e9, 1)]
)
def test_iterations_are_scaled_to_the_target_and_never_past_it(module, nanoseconds, iterations):
    asked = []

    def trial(count):
        asked.append(count)
        return count * nanoseconds

    stopwatch = module("timing").Stopwatch(target_ms=20, samples=3, warm_up_ms=0)
    assert stopwatch.sample(trial) == pytest.approx([nanoseconds] * 3)
    assert asked[-1] == max(asked) == pytest.approx(iterations, abs=1)


def test_an_ascii_locale_is_enough(tmp_path):
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0", "COLUMNS": "200"}
    command = [sys.executable, EXAMPLES / "microbench", "compare", SAMPLE, SAMPLE]
    printed = subprocess.check_output(
        command, env=os.environ | ascii_only, cwd=tmp_path, timeout=60
    )
    assert b"global scalar at 256 MiB" in printed
