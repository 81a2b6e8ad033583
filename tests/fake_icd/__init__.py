"""A fake OpenCL driver, for what no real one can be made to do.

    @in_subprocess
    def test_something():
        fake = FakeDriver(version=(1, 2))
        ...

In the test's process, clwrap sees only the fake. The test also fails if it leaks a handle, releases
one twice, or uses one after its release.
"""

from fake_icd.driver import FOREVER, FakeDriver, FakeWindowSystem, eventually
from fake_icd.runner import in_subprocess, run_in_subprocess

__all__ = [
    "FOREVER",
    "FakeDriver",
    "FakeWindowSystem",
    "eventually",
    "in_subprocess",
    "run_in_subprocess",
]
