"""The API reference has every public name."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from test_public_api import current_api

import clwrap as cl
from clwrap.array._functions import from_numpy

ROOT = Path(__file__).parents[1]
# These have no entry of their own. A sentence names them, or they are a page.
ONLY_NAMED = [*from_numpy.__all__, "__array_api_version__"]


def needs_an_entry(name):
    is_path = re.fullmatch(r"[\w.]+", name)  # and not a fact, such as "BuildError is a Error"
    owner, _, last = name.rpartition(".")
    is_vector = owner == "types" and not callable(getattr(cl.types, last))
    is_special = last.startswith("__") and owner != "array"
    is_only_named = owner == "array" and (last in ONLY_NAMED or last in cl.array._MODULES)
    is_repeated = owner == "array.ndarray"  # the members of Array
    return is_path and not (is_vector or is_special or is_only_named or is_repeated)


@pytest.mark.slow
def test_every_public_name_has_an_entry(tmp_path):
    pytest.importorskip("mkdocstrings")
    command = [sys.executable, "-m", "mkdocs", "build", "--quiet", "--site-dir", tmp_path]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=170)
    assert result.returncode == 0, result.stderr

    pages = [page.read_text(encoding="utf-8") for page in tmp_path.glob("reference/**/*.html")]
    entries = set(re.findall(r'<h\d id="clwrap\.([\w.]+)"', "".join(pages)))
    assert [name for name in current_api() if needs_an_entry(name) and name not in entries] == []


def test_numpys_own_objects_are_named():
    page = (ROOT / "docs" / "reference" / "array.md").read_text(encoding="utf-8")
    assert [name for name in ONLY_NAMED if f"`{name}`" not in page] == []
