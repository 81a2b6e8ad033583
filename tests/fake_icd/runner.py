"""Compiles the fake driver once for a session, and gives each test a process of its own.

Starting Python takes longer than these tests do, so one server imports everything and forks.
"""

import atexit
import faulthandler
import functools
import gc
import importlib
import inspect
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from fake_icd.driver import FakeDriver

_SOURCES = Path(__file__).parent
_TIMEOUT_SECONDS = 90
_HEADER_CHECK = """
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
cl_icd_dispatch table = {.clSetContextDestructorCallback = 0};
"""


@functools.cache
def _why_not():
    if sys.platform != "linux":
        return "the fake driver needs Linux"
    if not shutil.which("cc"):
        return "the fake driver needs a C compiler, which is not installed"
    check = ["cc", "-fsyntax-only", "-xc", "-"]
    if subprocess.run(check, input=_HEADER_CHECK, text=True, capture_output=True).returncode:
        return "the fake driver needs OpenCL 3.0's cl_icd.h, which is not installed"
    return None


@functools.cache
def _server():
    folder = Path(tempfile.mkdtemp(prefix="clwrap-fake-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    library = folder / "libfake_icd.so"
    sources = [path for path in _SOURCES.glob("*.c") if path.name != "window_system.c"]
    # -Bsymbolic: the driver's functions have the names of the system loader's.
    flags = ["-shared", "-fPIC", "-pthread", "-g", "-Wl,-Bsymbolic"]
    subprocess.run(["cc", *flags, *sources, "-o", library], check=True)
    environment = {
        **os.environ,
        "CLWRAP_LIBRARY": str(library),
        "CLWRAP_CACHE_DIR": str(folder / "cache"),
        "CLWRAP_NO_CACHE": "1",
        "CLWRAP_DEVICE": "",
        "CLWRAP_STAGING": "",
        "OPENBLAS_NUM_THREADS": "1",  # the server must have no threads when it forks
    }
    start = f"import sys; sys.path.insert(0, {str(_SOURCES.parent)!r}); "
    start += "from fake_icd.runner import serve; serve()"
    server = subprocess.Popen(
        [sys.executable, "-c", start],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=environment,
    )
    atexit.register(server.communicate)
    return server


def run_in_subprocess(function, /, **arguments):
    """Call a module's function where the fake is the only driver, and return its result."""
    if reason := _why_not():
        pytest.skip(reason)
    server = _server()
    with tempfile.TemporaryDirectory() as folder:
        try:
            path = inspect.getfile(inspect.unwrap(function))
            pickle.dump((path, function.__name__, arguments, folder), server.stdin)
            server.stdin.flush()
            status = pickle.load(server.stdout)
        except BaseException:  # its next answer would be for the wrong test
            _server.cache_clear()
            raise
        output = Path(folder, "output").read_text(errors="replace")
        if status:
            pytest.fail(f"the process ended with status {status}:\n{output}", pytrace=False)
        return pickle.loads(Path(folder, "result").read_bytes())


def in_subprocess(test):
    """Make a test run through `run_in_subprocess`. It can have parameters, but no fixtures."""

    @functools.wraps(test)
    def run(**arguments):
        run_in_subprocess(test, **arguments)

    return run


def serve():
    while sys.stdin.buffer.peek(1):
        path, name, arguments, folder = pickle.load(sys.stdin.buffer)
        sys.path.append(str(Path(path).parent))
        function = inspect.unwrap(getattr(importlib.import_module(Path(path).stem), name))
        gc.freeze()  # so that the tests' many collections are quick
        if not (child := os.fork()):
            _run(function, arguments, Path(folder))
            return  # and exit as any program does
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        pickle.dump(status, sys.stdout.buffer)
        sys.stdout.buffer.flush()


def _run(function, arguments, folder):
    output = os.open(folder / "output", os.O_WRONLY | os.O_CREAT)
    os.dup2(output, 1)
    os.dup2(output, 2)
    faulthandler.enable()
    faulthandler.dump_traceback_later(_TIMEOUT_SECONDS, exit=True)
    result = function(**arguments)
    if FakeDriver.started is not None:
        problems = FakeDriver.started.problems()
        assert not problems, problems
    (folder / "result").write_bytes(pickle.dumps(result))
