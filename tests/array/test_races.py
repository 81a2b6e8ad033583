import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def default_queue():
    """The simulator is the only device here."""


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("oclgrind"), reason="needs Oclgrind")
@pytest.mark.parametrize("kind", ["cpu", "gpu"])
def test_oclgrind_finds_no_race_and_no_invalid_access(kind):
    environment = dict(os.environ, CLWRAP_DEVICE="", CLWRAP_LIBRARY="")
    script = Path(__file__).with_name("awkward_sizes.py")
    command = ["oclgrind", "--data-races", sys.executable, script, kind]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=170)
    assert (result.returncode, result.stderr) == (0, "")
