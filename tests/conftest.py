"""Tests that take `device`, `context` or `queue` run on the best device, or on CLWRAP_DEVICE's."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import textwrap

import helpers
import pytest
from hypothesis import HealthCheck, settings

import clwrap as cl

settings.register_profile(
    "clwrap",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("clwrap")

# A background job starts with Ctrl-C ignored, and the tests' subprocesses would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

if "PYTEST_XDIST_WORKER" not in os.environ:  # workers share it, and so build each kernel once
    _cache_folder = tempfile.TemporaryDirectory(prefix="clwrap-tests-")
    os.environ["CLWRAP_CACHE_DIR"] = _cache_folder.name


# The reasons of `pytest.importorskip`, and of our own skips for a program or a library.
_MISSING = re.compile(r"could not import|has __version__|is not installed")


def pytest_addoption(parser):
    parser.addoption(
        "--fail-on-missing",
        action="store_true",
        help="fail the tests that would be skipped because a tool or a package is not installed",
    )
    parser.addoption(
        "--every-dtype",
        action="store_true",
        help="with -m slow, compare each call with NumPy's in every dtype, and not in one more",
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _failed_if_missing((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _failed_if_missing((yield), collector.config)


def _failed_if_missing(report, config):
    is_skip = report.skipped and not hasattr(report, "wasxfail")
    if is_skip and config.getoption("--fail-on-missing"):
        _path, _line, reason = report.longrepr
        if _MISSING.search(reason):
            report.outcome, report.longrepr = "failed", f"{reason} (--fail-on-missing)"
    return report


def pytest_report_header():
    return f"device: {cl.select_device()!r}"  # without one this raises, saying what to install


@pytest.fixture(scope="session")
def device():
    return cl.select_device()


@pytest.fixture(scope="session")
def device_query(device):
    """The query that selects the device under test, also in another process."""
    return f"{cl.platforms().index(device.platform)}:{device.platform.devices.index(device)}"


@pytest.fixture(scope="session")
def context(device):
    with cl.Context(device) as context:
        yield context


@pytest.fixture
def queue(context):
    queue = cl.CommandQueue(context)
    yield queue
    queue.close()


@pytest.fixture
def run_python(device_query):
    """Run a script in a new process, where `cl.Context()` is the device under test."""

    def run(script, *, timeout=60, status=0, env=None):
        result = subprocess.run(
            [sys.executable, "-c", textwrap.dedent(script)],
            env={**os.environ, "CLWRAP_DEVICE": device_query, **(env or {})},
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def kernels(context):
    """The small kernels in helpers.SOURCE."""
    return cl.Program(context, helpers.SOURCE).kernels


@pytest.fixture
def asynchronous(device):
    """Skips a driver that runs commands on the calling thread, so that none is ever in flight."""
    if helpers.is_simulator(device):
        pytest.skip("Oclgrind runs commands on the calling thread")
