"""Every public name against NumPy's, on the calls in numpy_cases."""

import zlib

import numpy as np
import pytest
from array_helpers import DTYPES, on_device
from differential import compare
from numpy_cases import every_case

CASES = every_case()
USUAL = ["float32", "int32", "complex64", "uint8", "bool"]  # few, since each kernel costs a build

each_case = pytest.mark.parametrize("case", CASES, ids=[case.code for case in CASES])


def dtypes_of(case):
    """Those that it takes and the device has, with the most usual first."""
    if np.lib.NumpyVersion(np.__version__) < case.since:
        pytest.skip(f"needs NumPy {case.since}")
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
