"""Calls that must give the same in NumPy and on the device. test_numpy_names.py runs them.

A case is a line of Python, whose last expression is its result. It can use these names:

    np               NumPy, or clwrap.array
    T, F             the dtype under test, and the device's widest float
    n                a length, which is 0 in one run of the case
    x(*shape)        whole numbers of dtype T, from -9 to 9, in a view with any steps
    real(*shape)     the same with fractions, if T has them
    gaps(*shape)     the same as x with some NaNs, if T has them
    mask(*shape)     bools
    below(end, *shape)  int64 from 0 up to `end`
    host             always NumPy
    fuse             xp.fuse, or nothing for NumPy

If NumPy raises, so must clwrap. A case that starts with `!` is meant to make both raise.
"""

import importlib
import pkgutil
from typing import NamedTuple


class Case(NamedTuple):
    code: str
    kinds: str
    """NumPy's letters for the dtypes that T can be."""
    ulps: float
    """The error that floats may have, in steps at the result's largest element."""
    since: str
    """The first version of NumPy that can run it."""
    before: str
    """The first that no longer can."""
    is_slow: bool
    """It takes so long that the quick tests never run it."""


def cases(lines, kinds="biufc", ulps=0, since="1.26.0", before="9.0.0", is_slow=False):
    codes = [line.strip() for line in lines.strip().splitlines()]
    return [Case(code, kinds, ulps, since, before, is_slow) for code in codes]


def every_case():
    names = [f"{__name__}.{module.name}" for module in pkgutil.iter_modules(__path__)]
    return [case for name in names for case in importlib.import_module(name).CASES]
