"""The manual's Python blocks run: in order, in one process for each page."""

import importlib.util
import re
from pathlib import Path

import pytest
from helpers import require, skip_if_simulated, skip_on_rusticl

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = {
    page.name: "\n".join(blocks)
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    if (blocks := BLOCK.findall(page.read_text(encoding="utf-8")))
}


FIRST_PAGES = ("README.md", "tutorial.md")


@pytest.mark.examples
@pytest.mark.parametrize(
    "page", [x if x in FIRST_PAGES else pytest.param(x, marks=pytest.mark.slow) for x in PAGES]
)
def test_blocks_run(page, run_python, device, tmp_path):
    skip_if_simulated(device)
    if "Program.link" in PAGES[page]:
        skip_on_rusticl(device, "cannot link objects that it gave different SPIR-V versions")
    if ".profile" in PAGES[page]:
        require(device, "profiling")
    needed = set(re.findall(r"^(?:import|from) (\w+)", PAGES[page], re.MULTILINE))
    needed |= {"mako"} if "pyopencl" in needed else set()
    if missing := [name for name in needed if importlib.util.find_spec(name) is None]:
        pytest.skip(f"{missing[0]} is not installed")
    (tmp_path / "page.py").write_text(PAGES[page], encoding="utf-8")
    script = f"""
        import os, runpy
        os.chdir({str(tmp_path)!r})
        runpy.run_path("page.py", run_name="__main__")
        print("finished")
    """
    assert "finished" in run_python(script, timeout=150).stdout
