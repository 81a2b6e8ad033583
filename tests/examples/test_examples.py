"""Each example runs as a user would run it, at a small size, and its output is checked."""

import hashlib
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

pytestmark = [
    pytest.mark.examples,
    pytest.mark.slow,
    pytest.mark.skipif(
        "oclgrind" in os.environ.get("CLWRAP_LIBRARY", ""), reason="too slow on a simulator"
    ),
]

ROOT = Path(__file__).parents[2]
OCLGRIND = Path("/usr/lib/oclgrind/liboclgrind-rt-icd.so")

GENESIS_NONCE = 2083236893
GENESIS_HASH = "000000000019d6689c085ae165831e934ff763ae46a2a6c172b3f1b60a8ce26f"
GENESIS_HEADER = bytes.fromhex(
    "01000000"
    "0000000000000000000000000000000000000000000000000000000000000000"
    "3ba3edfd7a7b12b27ac72c3e67768f617fc81bc3888a51323a9fb8aa4b1e5e4a"
    "29ab5f49ffff001d"
)
SHELL_POTENTIALS = ["1.000", "1.000", "0.500", "0.250"]

# Runs its arguments and a cluster's address as a command, which must leave no plugin behind.
WITH_CLUSTER = """
import subprocess, sys
from distributed import Client, LocalCluster

with LocalCluster(
    n_workers=2, threads_per_worker=2, host="127.0.0.1", dashboard_address=None,
    scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
) as cluster, Client(cluster) as client:
    subprocess.run([sys.executable, *sys.argv[1:], cluster.scheduler_address], check=True)
    assert "nqueens" not in str(client.run(lambda dask_worker: list(dask_worker.plugins)))
"""


@pytest.fixture
def run(tmp_path):
    """Run a command line in the test's own folder. Returns all that it printed."""

    def run(command, *, status=0, env=None):
        name, *arguments = command.split()
        result = subprocess.run(
            [sys.executable, ROOT / "examples" / name, *arguments],
            cwd=tmp_path,
            env={**os.environ, **(env or {})},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=120,
        )
        assert result.returncode == status, result.stdout
        return result.stdout

    return run


@pytest.fixture
def run_on_device(run, device_query):
    return lambda command, **options: run(f"{command} --device {device_query}", **options)


@pytest.fixture
def pillow(device):
    if not device.image_support:
        pytest.skip("the device has no images")
    return pytest.importorskip("PIL.Image")


def solutions_by_worker(output):
    return [int(count.replace(",", "")) for count in re.findall(r"([\d,]+) solutions", output)]


def nonces_in(output):
    return [int(nonce) for nonce in re.findall(r"^nonce (\d+):", output, re.MULTILINE)]


def test_tuned_convolution(run_on_device):
    output = run_on_device("tuned_convolution.py --size 75")
    gain = re.search(r"matches NumPy, at ([\d.]+) times the speed", output)
    assert float(gain[1]) >= 1
    assert output.count("fastest") == 1
    assert "dropped choices that are wrong" not in output


def test_saxpy(run, device, device_query):
    output = run("saxpy.py", env={"CLWRAP_DEVICE": device_query})
    assert device.name in output
    assert "[1.  3.5 6.  8.5]" in output


@pytest.mark.parametrize(("n", "count"), [(1, 1), (3, 0), (12, 14200)])
def test_nqueens(run_on_device, n, count):
    assert f"Q({n})={count}\n" in run_on_device(f"nqueens.py {n}")


def test_nqueens_resumes_tasks_over_many_launches(run_on_device):
    assert "Q(9)=352\n" in run_on_device("nqueens.py 9 --steps 7")


def test_nqueens_shares_the_search_between_contexts(run_on_device, device_query):
    output = run_on_device(f"nqueens.py 12 --device {device_query}")
    shares = solutions_by_worker(output)
    assert len(shares) == 2
    assert sum(shares) == 14200


def test_nqueens_on_a_local_dask_cluster(run_on_device, device):
    pytest.importorskip("distributed")
    output = run_on_device("nqueens.py 12 --dask")
    assert f"worker 0, {device.name}: " in output
    assert "Q(12)=14200\n" in output


def test_nqueens_on_a_running_dask_cluster():
    pytest.importorskip("distributed")
    command = [sys.executable, "-c", WITH_CLUSTER, ROOT / "examples/nqueens.py", "12", "--dask"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stderr
    assert "Q(12)=14200\n" in result.stdout
    assert len(solutions_by_worker(result.stdout)) == 2


def test_raytracer_draws_the_gallery_picture_both_ways(run_on_device, pillow, tmp_path):
    output = run_on_device("raytracer --size 160 90 --samples 4 --detail 16")
    differing = re.search(r"differ in (\d+) of 14,400 pixels", output)
    assert int(differing[1]) <= 14

    def thumbnail(path):
        return np.asarray(pillow.open(path).resize((32, 18), pillow.Resampling.BOX), float)

    error = abs(
        thumbnail(tmp_path / "raytracer.png") - thumbnail(ROOT / "docs/images/raytracer.png")
    )
    assert error.mean() < 3
    assert error.max() < 40


def test_miner_finds_the_genesis_nonce(run_on_device):
    output = run_on_device("miner.py --nonces 10000")
    assert nonces_in(output) == [GENESIS_NONCE]
    assert GENESIS_HASH in output
    assert re.search(r"10,000 hashes in [\d.]+ s: [\d,.]+ MH/s", output)


def test_miner_finds_exactly_what_hashlib_finds(run_on_device):
    def last_byte(nonce):
        once = hashlib.sha256(GENESIS_HEADER + nonce.to_bytes(4, "little")).digest()
        return hashlib.sha256(once).digest()[-1]

    # The last work group runs past the range, and over nonces that would meet the target.
    nonces = range(GENESIS_NONCE - 512, GENESIS_NONCE + 513)
    output = run_on_device(f"miner.py --nonces {len(nonces)} --zero-bits 2")
    assert nonces_in(output) == [nonce for nonce in nonces if last_byte(nonce) < 64]


def test_fallback_on_a_device(run_on_device, device):
    output = run_on_device("fallback.py")
    assert f"computed on {device.name}" in output
    assert re.findall(r": (\d\.\d+)", output) == SHELL_POTENTIALS


def test_fallback_without_a_device(run, tmp_path):
    output = run("fallback.py", env={"CLWRAP_LIBRARY": str(tmp_path / "missing.so")})
    assert "computed with NumPy" in output
    assert re.findall(r": (\d\.\d+)", output) == SHELL_POTENTIALS


def test_mapping(run_on_device):
    output = run_on_device("mapping.py")
    assert "[[100, 121, 144], [100, 121, 144]]" in output
    assert "[81, -100, -121, -144, 169]" in output
    assert re.search("refused: .* is mapped", output)


def test_image_blur_spreads_a_dot_into_a_gaussian(run_on_device, pillow, tmp_path):
    pixels = np.zeros((15, 21, 3), np.uint8)
    pixels[7, 12] = (255, 0, 128)
    pillow.fromarray(pixels).save(tmp_path / "dot.png")
    run_on_device("image_blur.py dot.png --sigma 1")

    y, x = np.mgrid[:15, :21]
    bell = np.exp(-((y - 7) ** 2 + (x - 12) ** 2) / 2) / (2 * np.pi)
    blurred = np.asarray(pillow.open(tmp_path / "blurred.png"))
    np.testing.assert_allclose(blurred, bell[..., None] * pixels[7, 12], atol=1)


def test_image_blur_has_a_picture_of_its_own(run_on_device, pillow, tmp_path):
    assert "matches NumPy" in run_on_device("image_blur.py --output pattern.png")
    assert pillow.open(tmp_path / "pattern.png").size == (320, 240)


def test_events_asyncio(run_on_device):
    lines = run_on_device("events_asyncio.py").splitlines()
    assert lines[-6].startswith("timed out")
    assert lines[-5] == "callback: the user event is COMPLETE"
    assert lines[-1] == "from 75001 to 100000: 77031 takes 350 steps"


def test_native_kernel(run_on_device):
    output = run_on_device("native_kernel.py")
    assert "amplitude 3.000" in output
    assert "exception: a cutoff of 0 would leave nothing" in output


def test_both_heat_solvers_agree(run_on_device, tmp_path):
    pytest.importorskip("matplotlib")
    output = run_on_device("heat.py --side 20")
    first, second = re.findall(r"(\d+) steps", output)
    assert int(first) == int(second) > 100
    assert (tmp_path / "heat.png").read_bytes().startswith(b"\x89PNG")


def test_turbulence_agrees_with_numpy(run_on_device, tmp_path):
    pytest.importorskip("matplotlib")
    output = run_on_device("turbulence.py --side 48 --time 1")
    assert float(re.search(r"in float64 by (\S+)", output)[1]) < 2e-6
    assert "48 more steps" in output
    assert (tmp_path / "turbulence.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_cells_are_all_found_and_measured_as_in_scipy(run_on_device, tmp_path):
    pytest.importorskip("matplotlib")
    pytest.importorskip("scipy")
    output = run_on_device("cells.py --cells 3 --rounds 4")
    assert re.search(r"Found (\d+) of \1 cells", output)
    assert "agree with SciPy's" in output
    assert (tmp_path / "cells.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("nqueens.py 25", 2, "N must be from 1 to 24"),
        ("nqueens.py 8 --device nonesuch", 1, "no device matches 'nonesuch'"),
        ("miner.py --worksize 1000000", 1, "allows a --worksize of at most"),
        ("miner.py --nonces 1025 --zero-bits 0", 1, "1,025 nonces meet the target"),
    ],
)
def test_mistakes_get_a_message(run, command, status, message):
    output = run(command, status=status)
    assert message in output
    assert "Traceback" not in output


@pytest.mark.skipif(not OCLGRIND.exists(), reason="Oclgrind is not installed")
@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("nqueens.py 7 --steps 10", "Q(7)=40"),
        ("miner.py --nonces 100", GENESIS_HASH),
        ("raytracer --size 24 14 --samples 1 --detail 6", "differ in 0 of"),
    ],
    ids=["nqueens", "miner", "raytracer"],
)
def test_kernels_stay_in_bounds_and_do_not_race(run, tmp_path, command, expected):
    pytest.importorskip("PIL")
    log = tmp_path / "oclgrind.log"
    env = {"CLWRAP_LIBRARY": str(OCLGRIND), "OCLGRIND_DATA_RACES": "1", "OCLGRIND_LOG": str(log)}
    assert expected in run(f"{command} --device oclgrind", env=env)
    assert log.read_text() == ""
