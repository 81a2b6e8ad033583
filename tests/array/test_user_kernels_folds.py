"""What a user's reductions and scans see besides their elements, and uses from other libraries."""

import numpy as np
import pytest
from array_helpers import check, numbers, pair

import clwrap as cl
import clwrap.array as xp

SUM = {"combine": "a + b", "identity": 0}
MODULAR = {"map": "x", "combine": "a * b % m", "identity": "1 % m"}
pack = xp.ScanKernel(
    "int x", "int", map="x != 0", **SUM, outputs="int *kept", code="if (x) kept[previous] = x;"
)


def test_combine_sees_a_number():
    product = xp.ReductionKernel("int x, int m", "int", **MODULAR)
    assert int(product(xp.full(1000, 3, xp.int32), 101)) == pow(3, 1000, 101)


@pytest.mark.slow
def test_every_pass_sees_numbers_and_0d_arrays(either_style):
    x, powers = xp.full(100_003, 3, xp.int32), [pow(3, n, 101) for n in range(1, 101)]
    expected = np.resize(np.int32(powers), x.size)
    product, products = (
        kind("int x, int m", "int", **MODULAR) for kind in (xp.ReductionKernel, xp.ScanKernel)
    )
    for m in (101, xp.asarray([7, 101])[1, ...]):
        check([product(x, m), products(x, m)], [expected[-1], expected])
    check(xp.fuse(lambda: products(x + 0, x[0] + 98))(), expected)


@pytest.mark.slow
def test_combine_says_why_it_lacks_an_array():
    with pytest.raises(cl.BuildError, match="do not see m, which differs between elements"):
        xp.ReductionKernel("int x, int m", "int", **MODULAR)(*pair((2, 5))[1])


@pytest.mark.slow
def test_combine_sees_a_pointer(either_style):
    a = np.random.default_rng(0).permutation(100_003).astype("f4")
    texts = {"map": "i", "combine": "b < 0 || (a >= 0 && x[a] > x[b]) ? a : b", "identity": -1}
    x = xp.asarray(a)
    assert int(xp.ReductionKernel("float *x", "long", **texts)(x, size=a.size)) == a.argmax()
    places = xp.ScanKernel("float *x", "long", **texts)(x, size=a.size)
    np.testing.assert_array_equal(a[places.read()], np.maximum.accumulate(a))


@pytest.mark.slow
def test_a_parameter_hides_neither_a_total_nor_a_function():
    most = xp.ReductionKernel(
        "int a, int b, int max", "int", map="a * b % max", combine="max(a, b)", identity=0
    )
    assert int(most(xp.arange(9), 3, 20)) == 18


@pytest.mark.slow
@pytest.mark.parametrize(
    ("accumulator", "identity", "expected"),
    [
        ("T", np.inf, np.int16(2**15 - 1)),
        ("float", -np.inf, np.float32(-np.inf)),
        ("float", 0.1, np.float32(0.1)),
        ("long", -(2**63), np.int64(-(2**63))),
        ("bool", True, np.True_),
        ("complex64", 1, np.complex64(1)),
        ("int3", (1, 2, 3), np.int32([1, 2, 3])),
        ("float2", 7, np.float32([7, 7])),
    ],
)
def test_an_identity_can_be_a_python_value(accumulator, identity, expected):
    kernel = xp.ReductionKernel("T x", accumulator, map=0, combine="a + b", identity=identity)
    check(kernel(xp.empty(0, xp.int16)), expected)


def test_a_scans_code_sees_the_previous_total():
    a, x = pair(99, most=2)
    check(pack(x, kept=xp.empty(np.count_nonzero(a), x.dtype)), a[a != 0])
    with pytest.raises(ValueError, match="exclusive"):
        pack(x, out=x, exclusive=True)
    with pytest.raises(ValueError, match="go together"):
        xp.ScanKernel("int x", "int", map="x", **SUM, code="x;")
    with pytest.raises(ValueError, match="rename"):
        xp.ScanKernel("int x", "int", map="x", **SUM, outputs="int total", code="total = 1;")


@pytest.mark.slow
def test_a_scan_can_pack_an_array_in_place(either_style):
    a, x = pair((301, 300), most=2)
    pack(x.T, out=x, axis=None)
    check(x.reshape(-1)[: np.count_nonzero(a)], a.T[a.T != 0])


@pytest.mark.slow
@pytest.mark.parametrize(("shape", "axis"), [((100_003,), 0), ((3, 2000), 1), ((2000, 9), 0)])
def test_the_previous_total_is_that_of_the_element_before(shape, axis, either_style):
    a = np.random.default_rng(0).random(shape, "f4")
    both = xp.ScanKernel(
        "float x",
        "float",
        map="x",
        **SUM,
        outputs="T low, T high",
        code="low = previous; high = total;",
    )
    low, high = (np.moveaxis(each.read(), axis, 0) for each in both(xp.asarray(a), axis=axis))
    np.testing.assert_allclose(high, np.moveaxis(a.cumsum(axis, "f8"), axis, 0), rtol=1e-5)
    np.testing.assert_array_equal(low[1:], high[:-1])
    assert not low[0].any()


# These have the shapes of kernels that silx and gputools make with PyOpenCL.


@pytest.mark.slow
def test_a_scan_builds_a_sparse_matrix(either_style):
    to_csr = xp.ScanKernel(
        "T x",
        "int",
        map="x != 0",
        **SUM,
        outputs="T *values, int *columns, int *ends",
        code="""
            if (previous != total) { values[previous] = x; columns[previous] = COLUMN(i); }
            if (COLUMN(i + 1) == 0) ends[i / WIDTH] = total;""",
        options=["-DWIDTH=300"],
        preamble="#define COLUMN(i) ((i) % WIDTH)",
    )
    a, x = pair((70, 300), "float32", most=1)
    count = np.count_nonzero(a)
    out = xp.empty(count, x.dtype), xp.empty(count, xp.int32), xp.empty(70, xp.int32)
    expected = a[a != 0], a.nonzero()[1].astype("i4"), (a != 0).sum(1).cumsum(dtype="i4")
    check(to_csr(x, out=out, axis=None), expected)


@pytest.mark.slow
def test_a_scan_of_pairs_overwrites_its_inputs(either_style):
    decode = xp.ScanKernel(
        "int step, int skip",
        "int2",
        map="skip > 0 ? (int2)(0, 0) : (int2)(step, 1)",
        combine="a + b",
        identity="(int2)(0, 0)",
        outputs="int value, int *places",
        code="value = total.s0; places[i + 1] = total.s1;",
    )
    (a, x), (b, y) = pair(40_000), pair(40_001, seed=1)
    decode(x, y[:-1], out=(x, y))
    kept = b[:-1] <= 0
    check([x, y[1:]], [(a * kept).cumsum(dtype="i4"), kept.cumsum(dtype="i4")])


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::clwrap.BuildWarning")  # of the ABI, on a narrow processor
def test_a_reduction_of_eight_lanes_from_a_library(either_style):
    library = """
        static inline float8 one(global const float *data, int at) { return (float8)(data[at]); }
        static inline float8 both(float8 a, float8 b) {
            return (float8)(min(a.lo, b.lo), a.hi + b.hi);
        }"""
    texts = {"map": "one(data, i)", "combine": "both(a, b)", "identity": (99,) * 4 + (0,) * 4}
    kernel = xp.ReductionKernel("__global float* data", "float8", **texts, preamble=library)
    a = numbers(40_000, "float32")
    check(kernel(xp.asarray(a), size=a.size), np.repeat([a.min(), a.sum()], 4))
