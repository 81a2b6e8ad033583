import os
import subprocess
import sys

from helpers import needs_program

SCRIPT = """
import numpy as np, clwrap as cl
context = cl.Context()
source = "kernel void shift(global int *x) { x[get_global_id(0) + 1] = 0; }"
cl.Program(context, source).kernels["shift"].run(cl.CommandQueue(context), 4, np.zeros(4, "i4"))
"""


@needs_program("oclgrind")
def test_the_oclgrind_command_finds_a_kernels_overrun():
    environment = dict(os.environ, CLWRAP_DEVICE="", CLWRAP_LIBRARY="")
    command = ["oclgrind", sys.executable, "-c", SCRIPT]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
    assert result.returncode == 0
    assert "Invalid write of size 4" in result.stderr and "get_global_id(0) + 1" in result.stderr
