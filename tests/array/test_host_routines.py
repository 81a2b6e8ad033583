"""On a CPU, NumPy does large products, sorts and scatters, in their turn on the queue."""

import numpy as np
import pytest
from array_helpers import check, numbers, pair
from costs import commands

import clwrap as cl
import clwrap.array as xp

SHAPE = (384, 384)
ROUTINES = {"matmul": lambda module, x: x @ x.T, "sort": lambda module, x: module.sort(x)}

each_routine = pytest.mark.parametrize("name", ROUTINES)


@pytest.fixture(autouse=True)
def needs_a_cpu(device, asynchronous):
    if cl.DeviceType.CPU not in device.type:
        pytest.skip("the device is no CPU")


@each_routine
@pytest.mark.parametrize("is_held", [False, True])
def test_a_routine_comes_between_the_commands_around_it(context, queue, name, is_held):
    a, x = pair(SHAPE, "float32")
    with commands() as names, cl.UserEvent(context) as gate:
        if is_held:
            queue.barrier(wait_for=gate)
        results = []
        for _ in range(3):
            x += 1
            results.append(ROUTINES[name](xp, x[1:] + 1) + 1)  # the pool reuses both temporaries
            results.append(ROUTINES[name](xp, x))
        x[...] = 0
        gate.complete()
    for k in range(3):
        expected = ROUTINES[name](np, a[1:] + k + 2) + 1, ROUTINES[name](np, a + k + 1)
        check(results[2 * k : 2 * k + 2], expected)
    assert names.count(f"numpy_{name}_float32") == 6


@each_routine
def test_the_result_of_a_skipped_routine_raises(context, queue, name):
    a, x = pair(SHAPE, "float32")
    with cl.UserEvent(context) as gate:
        queue.barrier(wait_for=gate)
        result = ROUTINES[name](xp, x)
        gate.fail()
    for use in (result.read, result.read, lambda: ROUTINES[name](xp, result)):
        with pytest.raises(cl.OpenCLError, match="set to fail"):
            use()
    check(ROUTINES[name](xp, x), ROUTINES[name](np, a))


def test_a_large_sort_keeps_the_order_of_zeros():
    a = np.float32([0.0, -0.0, np.nan, 1, -np.inf])[numbers(SHAPE, "uint8", most=4)]
    check(xp.sort(xp.asarray(a)), np.sort(a, kind="stable"))


@pytest.mark.parametrize("step", [1, -1])
def test_the_last_value_of_a_large_scatter_wins(step):
    (a, x), values = pair(3001, "float32"), np.arange(2**17, dtype="float32")
    indices = np.random.default_rng(0).integers(-1000, 1000, values.size, dtype="int32")
    with commands() as names:
        x[::-3][xp.asarray(indices)[::step]] = xp.asarray(values)[::step]
    a[::-3][indices[::step].copy()] = values[::step].copy()
    check(x, a)
    assert ("numpy_scatter_float32" in names) == (step == 1)
