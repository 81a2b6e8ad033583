"""Many integers in a narrow range, whose sort skips the bytes that they all share."""

import numpy as np
import pytest
from array_helpers import check
from costs import commands

import clwrap.array as xp

SIZE = 2**14 + 3

# A GPU's radix sort takes a CPU's driver seconds to build.
each_style = pytest.mark.parametrize(
    "either_style", ["own", pytest.param("gpu", marks=pytest.mark.slow)], indirect=True
)


def labels(dtype, low, high):
    data = np.random.default_rng(0).integers(low, high, SIZE, dtype, endpoint=True)
    data[[5, -5]] = high, low
    return data


@pytest.mark.parametrize(
    ("dtype", "low", "high"),
    [
        ("int64", 0, 9),
        ("int64", 7, 7),
        ("int64", 250, 260),
        ("int64", 2**16 - 5, 2**16 + 5),
        ("int64", -300, -1),
        ("int64", -3, 3),
        ("int64", -(2**63), -(2**63) + 9),
        pytest.param("uint64", 2**63 - 2, 2**63 + 2, marks=pytest.mark.slow),
        pytest.param("int16", -300, -200, marks=pytest.mark.slow),
    ],
)
@each_style
def test_unique_of_a_narrow_range(dtype, low, high, either_style):
    a = labels(dtype, low, high)
    x = xp.asarray(a)
    values, indices, inverse, counts = np.unique(a, True, True, True)
    check(xp.unique_counts(x), (values, counts))
    check(xp.unique_all(x), (values, indices, inverse, counts))


def test_labels_at_the_top_of_uint64():
    a = labels("uint64", 2**64 - 300, 2**64 - 1)
    check(xp.unique_values(xp.asarray(a)), np.unique(a))


@each_style
def test_a_narrow_range_takes_fewer_launches_until_a_write_widens_it(either_style):
    a = labels("int64", 0, 9)
    x = xp.asarray(a)
    with commands() as narrow:
        check(xp.unique_values(x), np.unique(a))
    a[7] = x[7] = 2**56
    with commands() as wide:
        check(xp.unique_values(x), np.unique(a))
    assert len(narrow) < len(wide)
