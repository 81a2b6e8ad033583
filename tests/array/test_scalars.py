"""What NumPy returns as a scalar behaves as a value."""

import math
import random

import numpy as np
import pytest
from array_helpers import check, on_device, pair

import clwrap as cl
import clwrap.array as xp
from clwrap.array._core.stream import stream_of

WRITES = {
    "assignment": lambda x, kernels: x.__setitem__(..., 0),
    "an operator": lambda x, kernels: x.__isub__(x),
    "a mask": lambda x, kernels: x.__setitem__(x != 0, 0),
    "indices": lambda x, kernels: x.__setitem__([0, 1], 0),
    "a kernel": lambda x, kernels: kernels["set"](x.device, x.size, x, 0),
    "its buffer": lambda x, kernels: x.buffer.fill(x.device, 0),
}


@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_an_element_does_not_change_with_its_array(write, kernels):
    a, x = pair((2, 3))
    kept = [x[1, 2], x[0][-1], x[np.int8(1), xp.sum(x[:0])], next(iter(x[1])), xp.unstack(x[0])[1]]
    write(x, kernels)
    check(x, a * 0)
    check(kept, [a[1, 2], a[0, -1], a[1, 0], a[1, 0], a[0, 1]])


def test_nor_with_a_buffer_that_was_shared_before(queue):
    a, x = pair(4)
    buffer = x.buffer
    first = x[0]
    buffer.fill(queue, 0)
    check(first, a[0])


def test_swaps_and_shuffles_keep_every_element():
    a, x = pair(8)
    for each in (a, x):
        each[0], each[1] = each[1], each[0]
        random.Random(1).shuffle(each)
    check(x, a)


@pytest.mark.parametrize("make", ["xp.sum(x)", "x[0]", "x[0] + x[1]", "x @ x", "x[0].copy()"])
def test_an_in_place_operator_binds_a_new_value(make):
    a, x = pair(3)
    total = first = eval(make)
    expected = eval(make, {"xp": np, "x": a})
    total += 0.5
    check(first, expected)
    assert float(total) == expected + 0.5 and total.dtype == on_device(float)
    check(x, a)


def test_arrays_without_axes_change_in_place():
    a, x = pair(3)
    for module, each in ((np, a), (xp, x)):
        view, zero = each[0, ...], module.zeros((), dtype="i4")
        alias = zero
        view += 1
        zero += 5
        each[1] += alias
        each[2] += 1
    check(x, a)


@pytest.mark.parametrize("view", ["s[...]", "s[None]", "s.reshape(1)", "xp.asarray(s)"])
def test_an_array_that_is_made_of_a_scalar_is_a_copy(view):
    a, x = pair(3)
    for s, expected in ((x[0], a[0]), (xp.max(x), a.max())):
        made = eval(view, {"xp": xp, "s": s})
        made += 1
        check(s, expected)
        assert made.item() == expected + 1


def test_writing_an_element_raises(queue, kernels):
    a, x = pair(3)
    for write in (lambda: x[0].__setitem__(..., 1), lambda: kernels["set"](queue, 1, x[0], 1)):
        with pytest.raises(TypeError, match=r"x\[i, \.\.\.\]"):
            write()
    kernels["set"](queue, 1, x[0, ...], x[1])
    check(x, a[[1, 1, 2]])


def test_an_integer_scalar_indexes_as_an_integer():
    a, x = pair((4, 3))
    for module, each in ((np, a), (xp, x)):
        row = module.argmax(each[:, 0])
        each[row][0] = 99
        each[row:, row % 3] -= 1
    check(x, a)


def test_python_takes_scalars_as_numbers():
    x, n = xp.asarray([2.5, 7.25], dtype=xp.float32), xp.asarray([3, 7])[0]
    assert (round(x[0]), math.floor(x[0]), math.ceil(x[0]), math.trunc(x[1])) == (2, 2, 3, 7)
    check(round(x[1], 1), np.float32(7.2))
    check(divmod(n, 2) + divmod(7, n), np.int64([1, 1, 2, 1]).tolist())
    assert ([0] * n, n * (1,), "abcd"[n], range(n)) == ([0] * 3, (1,) * 3, "d", range(3))
    assert {3: "found"}[n] == "found"
    with pytest.raises(TypeError, match="unhashable"):
        hash(x)


def test_making_and_reading_an_element_launches_nothing(device):
    x = xp.asarray([1, 2], device=device)
    with cl.trace() as trace:
        assert int(x[1]) == 2
    assert [each.name for each in trace.commands] == ["read"]


def test_kept_elements_do_not_keep_their_arrays(queue):
    history = [xp.full(1 << 18, step, dtype=xp.int32)[5] for step in range(50)]
    assert stream_of(queue).pool.nbytes < 4 << 20
    assert list(map(int, history)) == list(range(50))
