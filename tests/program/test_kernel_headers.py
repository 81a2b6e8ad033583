"""<clwrap/atomic.h> and <clwrap/random.h>, in a user's kernels."""

import numpy as np
import pytest
from helpers import kernel

import clwrap as cl
import clwrap.array as xp

pytestmark = pytest.mark.filterwarnings("error")

# Each row of values goes to a row of `results`: a sum, a minimum and a maximum in global memory,
# and then the same in local memory, from its first group.
ATOMICS = """
#include <clwrap/atomic.h>
kernel void k(global const T *values, global T *results, global T *earlier) {
    local T shared[3];
    size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);
    global T *row = results + 6 * get_global_id(1);
    if (get_local_id(0) == 0)
        for (int k = 0; k < 3; k++) shared[k] = get_group_id(0) ? 0 : row[3 + k];
    barrier(CLK_LOCAL_MEM_FENCE);
    earlier[i] = GLOBAL(add)(row, values[i]);
    GLOBAL(min)(row + 1, values[i]);
    GLOBAL(max)(row + 2, values[i]);
    LOCAL(add)(shared, values[i]);
    LOCAL(min)(shared + 1, values[i]);
    LOCAL(max)(shared + 2, values[i]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_global_id(0) == 0) for (int k = 0; k < 3; k++) row[3 + k] = shared[k];
}
"""
GROUP = 32

RANDOM = """
#include <clwrap/random.h>
kernel void k(ulong seed, global T *uniform, global T *normal, global long *whole) {
    size_t i = get_global_id(0);
    uniform[i] = DRAW(uniform)(seed, i);
    normal[i] = DRAW(normal)(seed, i);
    whole[i] = philox_integer(seed, i, 999);
}
"""


@pytest.fixture(params=["float", pytest.param("double", marks=pytest.mark.slow)])
def real(request, device):
    needed = {"cl_khr_fp64", "cl_khr_int64_base_atomics"}
    if request.param == "double" and not needed <= set(device.extensions):
        pytest.skip("the device lacks doubles")
    return request.param, np.dtype(request.param[0])


@pytest.fixture
def combine(queue, real):
    """Gives the six results for each row of values, and what each sum in global memory was."""
    name, dtype = real
    names = {"GLOBAL(f)": f"atomic_##f##_{name}", "LOCAL(f)": f"atomic_##f##_{name}_local"}
    launch = kernel(queue.context, ATOMICS, defines={"T": dtype, **names})

    def run(values, start=(-0.0, np.inf, -np.inf)):
        values = np.array(values, dtype)
        results = np.tile(np.array(start, dtype), (len(values), 2))
        earlier = np.empty_like(values)
        launch.run(queue, values.shape[::-1], values, results, earlier, local_size=(GROUP, 1))
        return results, earlier

    return run


def assert_same(got, expected):
    expected = np.array(expected, got.dtype)
    np.testing.assert_array_equal(got, expected)
    assert (np.signbit(got) == np.signbit(expected))[~np.isnan(got)].all()


def test_no_update_is_lost_among_many_groups(combine):
    count = 256 * GROUP
    results, earlier = combine([np.ones(count), np.arange(count) % 1000 - 500])
    assert results[:, :3].tolist() == [
        [count, 1, 1],
        [(np.arange(count) % 1000 - 500).sum(), -500, 499],
    ]
    assert sorted(earlier[0]) == list(range(count))


def test_nans_infinities_and_signed_zeros_in_any_order(combine):
    nan, inf = np.nan, np.inf
    cases = [
        ([-0.0, -0.0], [-0.0, -0.0, -0.0]),
        ([0.0, 0.0], [0.0, 0.0, 0.0]),
        ([0.0, -0.0], [0.0, -0.0, 0.0]),
        ([1, nan], [nan, nan, nan]),
        ([-1, -nan], [nan, nan, nan]),
        ([inf, -inf], [nan, -inf, inf]),
        ([-3, -2], [-5 * GROUP / 2, -3, -2]),
    ]
    for step in (1, -1):
        results, _ = combine([np.repeat(pair[::step], GROUP // 2) for pair, _ in cases])
        assert_same(results, [expected * 2 for _, expected in cases])


def test_sums_keep_subnormal_numbers(combine, real, device):
    if cl.FloatConfig.DENORM not in device.single_fp_config:
        pytest.skip("the device lacks subnormal numbers")
    tiny = np.finfo(real[1]).smallest_subnormal
    results, _ = combine([[tiny] * GROUP, [0] * GROUP], start=(tiny, 0, 0))
    assert results[:, ::3].tolist() == [[tiny * (GROUP + 1)] * 2, [tiny] * 2]


def test_a_kernel_draws_the_numbers_of_the_arrays(queue, real):
    (name, dtype), seed, count = real, 2**63 + 12345, 1001
    draw = kernel(queue.context, RANDOM, defines={"T": dtype, "DRAW(f)": f"philox_##f##_{name}"})
    uniform, normal, whole = np.empty(count, dtype), np.empty(count, dtype), np.empty(count, "i8")
    draw.run(queue, count, seed, uniform, normal, whole)
    first, second, third = (xp.random.default_rng(seed, device=queue) for _ in range(3))
    np.testing.assert_array_equal(uniform, first.random(count, dtype).read())
    np.testing.assert_array_max_ulp(normal, second.standard_normal(count, dtype).read(), 4)
    np.testing.assert_array_equal(whole, third.integers(0, 1000, count).read())
