"""`plan_gemm`, which the matrix product and the factorisations build on."""

import numpy as np
import pytest
from array_helpers import check, gemm, numbers, pair

import clwrap as cl
import clwrap.array as xp

# Each GPU kernel takes seconds to build on a CPU. Oclgrind runs one in the quick tests.
pytestmark = pytest.mark.parametrize(
    "either_style", ["own", pytest.param("gpu", marks=pytest.mark.slow)], indirect=True
)


def view(name, whole, rows, columns):
    """Part of a stack of matrices, in NumPy or on the device."""
    if name == "block":
        return whole[:, 1 : rows + 1, 2 : columns + 2]
    if name == "strided":
        return whole[::-1, ::-2, 1::2][:, :rows, :columns]
    part = whole[:, 3 : columns + 3, :rows]
    return part.swapaxes(1, 2) if isinstance(part, np.ndarray) else part.mT


@pytest.mark.parametrize("name", ["block", "strided", "transposed"])
def test_any_view_is_updated_and_nothing_around_it(name, either_style):
    (a, x), (b, y), (c, z) = (pair((2, 80, 80), "float32", seed) for seed in range(3))
    gemm(2, view(name, x, 37, 19), view(name, y, 19, 35), -3, view(name, z, 37, 35))
    expected = view(name, c, 37, 35)
    expected[...] = 2 * (view(name, a, 37, 19) @ view(name, b, 19, 35)) - 3 * expected
    check(z, c)


def test_a_factorisation_updates_one_block_of_a_matrix_from_two_others(either_style):
    a, x = pair((57, 57), "float32")
    gemm(-1, x[20:, :20], x[:20, 20:], 1, x[20:, 20:])
    a[20:, 20:] -= a[20:, :20] @ a[:20, 20:]
    check(x, a)


@pytest.mark.filterwarnings("ignore:the trace counts")  # it needs only the names
@pytest.mark.parametrize("depth", [0, 19, 3001])
@pytest.mark.parametrize("beta", [0, 2])
def test_out_is_read_only_if_beta_is_not_zero(depth, beta, either_style):
    (a, x), (b, y) = pair((9, depth), "float32", most=9), pair((depth, 7), "float32", 1, most=9)
    c = numbers((9, 12), "float32")
    if beta == 0:
        c[:, 2:9] = np.nan
    whole = xp.asarray(c)
    with cl.trace() as trace:
        gemm(3, x, y, beta, whole[:, 2:9])
    c[:, 2:9] = 3 * (a @ b) + beta * np.nan_to_num(c[:, 2:9])
    check(whole, c)
    is_cut = any(command.name.startswith("matmul_sum") for command in trace.commands)
    assert is_cut == (depth == 3001)


def test_complex_factors(either_style):
    (a, x), (b, y) = pair((9, 11), "complex64", most=9), pair((11, 7), "complex64", 1, most=9)
    c, out = pair((9, 7), "complex64", 2)
    gemm(2 - 1j, x, y, 3j, out)
    expected = (2 - 1j) * (a @ b) + 3j * c
    check(out, expected)
    # A factor of 1 must not make NaN of the finite part.
    expected[0, 0] = complex(np.inf, 1)
    out = xp.asarray(expected)
    gemm(1, x, y, 1, out)
    check(xp.imag(out), (expected + a @ b).imag)
