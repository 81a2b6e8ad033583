"""The arrays' kernels under Oclgrind, which finds data races and invalid accesses."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from array_helpers import DTYPES
from helpers import needs_program

pytestmark = needs_program("oclgrind")


@pytest.fixture
def default_queue():
    """The simulator is the only device here."""


def simulate(script, *arguments, limits=()):
    environment = dict(os.environ, CLWRAP_DEVICE="", CLWRAP_LIBRARY="")
    simulator = ["oclgrind", "--data-races", *limits]
    command = [*simulator, sys.executable, Path(__file__).with_name(script), *arguments]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=170)
    assert (result.returncode, result.stderr) == (0, "")


def simulate_small_gpu(group, kibibytes, dtype):
    group, local_bytes = str(group), str(kibibytes * 1024)
    limits = ["--max-wgsize", group, "--local-mem-size", local_bytes]
    simulate("small_gpu.py", group, local_bytes, dtype, limits=limits)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["cpu", "gpu"])
@pytest.mark.parametrize(
    "script",
    [
        "awkward_sizes.py",
        "awkward_moves.py",
        "awkward_tallies.py",
        "awkward_matrices.py",
        "awkward_filters.py",
        "awkward_ranks.py",
        "awkward_resampling.py",
    ],
)
def test_oclgrind_finds_no_race_and_no_invalid_access(script, kind):
    simulate(script, kind)


@pytest.mark.slow
@pytest.mark.parametrize("script", ["awkward_tallies.py", "awkward_matrices.py"])
def test_they_fit_in_little_local_memory(script):
    limits = ["--max-wgsize", "64", "--local-mem-size", "16384"]
    simulate(script, "gpu", limits=limits)


@pytest.mark.slow
def test_a_small_gpu_runs_gpu_kernels():
    simulate_small_gpu(64, 16, "int16")


@pytest.mark.slow
@pytest.mark.parametrize("dtype", DTYPES)
def test_a_small_gpu_takes_every_dtype(dtype):
    simulate_small_gpu(128, 16, dtype)


@pytest.mark.slow
@pytest.mark.parametrize(("group", "kibibytes"), [(32, 16), (64, 20), (256, 16), (256, 24)])
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_other_small_gpus(group, kibibytes, dtype):
    simulate_small_gpu(group, kibibytes, dtype)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "dtype", "group", "kibibytes"),
    [
        ("cpu", "float32", 256, 32),
        ("gpu", "float32", 256, 48),
        ("gpu", "float32", 64, 16),
        ("gpu", "float64", 128, 16),
    ],
)
def test_fourier_transforms(kind, dtype, group, kibibytes):
    limits = ["--max-wgsize", str(group), "--local-mem-size", str(kibibytes * 1024)]
    simulate("awkward_transforms.py", kind, dtype, limits=limits)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["cpu", "gpu"])
def test_labelling_and_distances_are_free_of_races(kind):
    pytest.importorskip("scipy")
    simulate("awkward_regions.py", kind)
