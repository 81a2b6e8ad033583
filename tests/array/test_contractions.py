"""Contractions that are large enough for gemm, and what they launch."""

import numpy as np
import pytest
from array_helpers import check
from differential import Inputs
from helpers import skip_if_simulated

import clwrap as cl
import clwrap.array as xp

LENGTHS = {"a": 2, "b": 3, "c": 4, "i": 24, "j": 33, "k": 25, "l": 9}


def operands(library, subscripts, dtype="float32", seed=0):
    make = Inputs(library, dtype, seed).names()["x"]
    terms = subscripts.partition("->")[0].split(",")
    return [make(*[LENGTHS[label] for label in term]) for term in terms]


@pytest.mark.parametrize(
    "subscripts",
    [
        "bij,bjk->kbi",
        "iajb,bkaj->aik",
        "ijb,jkb->ikb",
        "aij,cjk->caki",
        "ij,bjk->bik",
        "iij,jkc->ki",
    ],
)
def test_a_large_contraction_of_views(subscripts, either_style):
    for seed in range(2):
        expected = np.einsum(subscripts, *operands(np, subscripts, seed=seed))
        check(xp.einsum(subscripts, *operands(xp, subscripts, seed=seed)), expected)


@pytest.mark.parametrize(
    "subscripts", ["bij,bjk->bik", "ij,bjk->bik", "jbi,kj->ikb", "icj,kcj->ki"]
)
def test_a_contraction_copies_nothing_where_the_strides_allow(subscripts):
    queue = cl.CommandQueue(xp.ones(1).device.context, profiling=True)
    arrays = [xp.ones(x.shape, dtype=xp.float32, device=queue) for x in operands(np, subscripts)]
    with cl.trace() as trace:
        xp.einsum(subscripts, *arrays)
    (command,) = trace.commands
    assert command.name in ("matmul_panels_float32", "matmul_tiles_float32")


def test_products_of_two_dtypes_are_contiguous():
    a, b = operands(np, "aij,cjk", "int8")
    x, y = operands(xp, "aij,cjk", "int8")
    b, y = b.astype("float32"), y.astype("float32")
    dotted = np.einsum("aij,cjk->aick", a, b)  # NumPy 2.6 deprecates its own dot of stacks
    for got, expected in [(xp.dot(x, y), dotted), (x[:, None] @ y, a[:, None] @ b)]:
        check(xp.reshape(got, (-1,), copy=False), expected.ravel())


@pytest.mark.parametrize("count", [3, 12])
def test_a_chain_never_makes_the_large_products(count, device):
    """From left to right, the first product would have 2**40 elements."""
    skip_if_simulated(device)
    tall = xp.broadcast_to(xp.ones((), dtype=xp.float32), (2**20, 1))
    chain = [tall if k % 2 == 0 else tall.T / 2**20 for k in range(count)]
    chain += [tall] * (count % 2 == 0)
    arguments = [each for k, x in enumerate(chain) for each in (x, [k, k + 1])]
    check(xp.einsum(*arguments), np.ones((2**20, 1), np.float32))


@pytest.mark.slow
def test_random_subscripts():
    rng = np.random.default_rng(0)
    for seed in range(25):
        terms = ["".join(rng.choice([*"abcl"], rng.integers(4))) for _ in range(rng.integers(1, 5))]
        used = sorted(set("".join(terms)))
        output = "".join(rng.permutation(used)[: rng.integers(len(used) + 1)])
        subscripts = f"{','.join(terms)}->{output}"
        expected = np.einsum(subscripts, *operands(np, subscripts, "int32", seed))
        got = xp.einsum(subscripts, *operands(xp, subscripts, "int32", seed))
        check(got, expected, message=subscripts)


def test_a_convolution_with_a_long_kernel(either_style):
    signal, weights = np.random.default_rng(0).integers(-3, 4, (2, 3000)).astype("float32")
    got = xp.convolve(xp.asarray(signal), xp.asarray(weights[:700]))
    assert (got.read() == np.convolve(signal, weights[:700])).all()


@pytest.mark.parametrize("rows", [1, 20])
def test_halves_add_up_in_single_precision(rows):
    """A total in float16 would stop growing at 2048."""
    ones = xp.ones((rows, 3000), dtype=xp.float16)
    check(ones @ ones.T, np.full((rows, rows), 3000, np.float16))
