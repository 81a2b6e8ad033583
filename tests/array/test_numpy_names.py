"""Every public name against NumPy's, on the calls in numpy_cases."""

import inspect
import re
import runpy
import warnings
import zlib
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from array_helpers import DTYPES, on_device
from differential import REFUSALS, compare, evaluate
from numpy_cases import every_case

import clwrap.array as xp

CASES = every_case()
USUAL = ["float32", "int32", "complex64", "uint8", "bool"]  # few, since each kernel costs a build
OWN_NAMES = {"Array", "ElementwiseKernel", "ReductionKernel", "ScanKernel", "asnumpy", "fuse"}
OWN_NAMES |= {"default_device", "free_unused_memory", "get_array_module", "ndimage", "special"}
TESTED_ELSEWHERE = {"random", "testing", "ufunc", "device", "to_device", "__array_namespace_info__"}
NOT_NUMPYS = {"device", "descending"}

needs_every_name = pytest.mark.skipif(
    np.lib.NumpyVersion(np.__version__) < "2.4.0", reason="needs NumPy 2.4"
)


def marks_of(case):
    """Most cases cost a build, so the quick run has only a quarter of them."""
    is_quick = not case.is_slow and zlib.adler32(case.code.encode()) % 4 == 0
    return [] if is_quick else [pytest.mark.slow]


each_case = pytest.mark.parametrize(
    "case", [pytest.param(x, id=x.code, marks=marks_of(x)) for x in CASES]
)


def is_for_this_numpy(case):
    version = np.lib.NumpyVersion(np.__version__)
    return version >= case.since and version < case.before


def dtypes_of(case):
    """Those that it takes and the device has, with the most usual first."""
    if not is_for_this_numpy(case):
        pytest.skip(f"needs a NumPy from {case.since} up to {case.before}")
    names = dict.fromkeys([*USUAL, *DTYPES])
    return [x for x in names if np.dtype(x).kind in case.kinds and on_device(x) == x]


@each_case
def test_a_call_gives_numpys_result(case):
    dtype = dtypes_of(case)[0]
    assert compare(case, dtype, 5) != case.code.startswith("!")
    compare(case, dtype, 0)


@pytest.mark.slow
@each_case
def test_a_call_gives_numpys_result_in_other_dtypes(case, request):
    others = dtypes_of(case)[1:]
    if others and not request.config.getoption("--every-dtype"):
        others = [others[zlib.crc32(case.code.encode()) % len(others)]]
    for dtype in others:
        compare(case, dtype, 4)


class Recorder:
    """Stands for NumPy, and notes which names a case uses, and with which of our parameters."""

    def __init__(self):
        self.used = defaultdict(set)

    def __getattr__(self, name):
        theirs, ours, parameters = getattr(np, name), getattr(xp, name), self.used[name]
        if not inspect.isfunction(ours) or ours is theirs:
            return theirs

        def call(*args, **kwargs):
            parameters.update(inspect.signature(ours).bind(*args, **kwargs).arguments)
            return theirs(*args, **kwargs)

        return call


@needs_every_name
def test_every_name_and_parameter_has_a_case():
    recorder = Recorder()
    for case in filter(is_for_this_numpy, CASES):
        with warnings.catch_warnings(action="ignore"), suppress(*REFUSALS):
            evaluate(case, np, dtypes_of(case)[0], 5, recorder)
    # A function with two names needs each parameter under only one.
    covered = defaultdict(set)
    for name, parameters in recorder.used.items():
        covered[id(getattr(xp, name))] |= parameters
    missing = []
    for name in sorted(set(xp.__all__) & set(np.__all__) - TESTED_ELSEWHERE):
        ours = getattr(xp, name)
        if ours is getattr(np, name):
            continue
        if name not in recorder.used:
            missing.append(name)
        elif inspect.isfunction(ours):
            left = inspect.signature(ours).parameters.keys() - covered[id(ours)] - NOT_NUMPYS
            missing += [f"{name}({each}=)" for each in sorted(left)]
    code = "\n".join(case.code for case in CASES)
    for name in {name for name in dir(np.ndarray) if hasattr(xp.Array, name)} - TESTED_ELSEWHERE:
        if not name.startswith("_") and not re.search(rf"(?<!np)\.{name}\b", code):
            missing.append(f"Array.{name}")
    assert not missing, " ".join(missing)


@needs_every_name
def test_every_name_is_numpys_or_is_meant_to_be_our_own():
    assert {name for name in xp.__all__ if not hasattr(np, name)} == OWN_NAMES


def test_the_manual_lists_the_names_that_are_missing():
    tool = runpy.run_path(str(Path(__file__).parents[2] / "tools" / "missing_names.py"))
    page, listing = tool["PAGE"].read_text(encoding="utf-8"), tool["listing"]()
    if listing.splitlines()[2] in page:  # which names the version of NumPy
        assert page.endswith(listing), "run tools/missing_names.py"
    for title, names in re.findall(r"\*\*([\w.]+):\*\* ((?:`\w+`[,\s]*)+)", page):
        ours = tool["NAMESPACES"][title][1]
        assert not [name for name in re.findall(r"\w+", names) if hasattr(ours, name)]


@pytest.mark.parametrize("name", ["fft", "linalg", "random", "special", "testing"])
def test_a_module_lists_only_its_public_names(name):
    module = getattr(xp, name)
    assert {each for each in dir(module) if not each.startswith("_")} == set(module.__all__)
