import sys
from pathlib import Path

import pytest

SOAK = Path(__file__).parents[2] / "tools" / "soak.py"


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_stays_flat(run_python, asynchronous):
    result = run_python(f"""
        import runpy, sys
        sys.argv[1:] = ["10000"]
        runpy.run_path({str(SOAK)!r}, run_name="__main__")
    """)
    assert result.stdout.split()[-1] == "flat"
