"""An index array's range and a mask's count are remembered, but only until the next write."""

import numpy as np
import pytest
from array_helpers import check, pair
from costs import commands

import clwrap as cl
import clwrap.array as xp

assign = xp.ElementwiseKernel("T value", "T out", "out = value;")
assign_whole = xp.ElementwiseKernel("T value", "T *out", "out[i] = value;")

# Each changes the first four elements of `target` from 0 to those of `source`.
WRITES = [
    "target[...] = source",
    "target[:4][::-1] = source[0]",
    "for i in range(4): target[i] = source[i]",
    "target[[0, 1, 2, 3]] = source[:4]",
    "target[source != 0] = source[0]",
    "target[source != 0] = source[:4]",
    "target += source",
    "xp.fuse(lambda: target.__iadd__(source + target))()",
    "xp.add(target, source, out=target)",
    "xp.add(target, source, out=target, where=source != 0)",
    "xp.maximum.reduce(source[None], out=target)",
    "xp.add.at(target, [0, 1, 2, 3], source[:4])",
    "assign(source, out=target)",
    "assign_whole(source, out=target)",
    "copy(queue, target.nbytes, target, source)",
    "target.buffer.write(queue, source.read())",
    "xp.asarray(target.buffer)[...] = source",
]


@pytest.fixture(scope="module")
def copy(context):
    source = """kernel void copy(global void *to, global const void *from) {
        ((global char *)to)[get_global_id(0)] = ((global const char *)from)[get_global_id(0)];
    }"""
    return cl.Program(context, source).kernels["copy"]


@pytest.fixture(params=WRITES)
def write(request, queue, copy):
    def run(target, value):
        source = xp.asarray(np.array([value] * 4 + [0] * 2, target.dtype))
        given = {"target": target, "source": source, "queue": queue, "copy": copy}
        exec(request.param, globals() | given)

    return run


def test_a_bad_index_raises_after_any_write(write):
    (a, x), indices = pair(5), xp.asarray(np.zeros(6, np.int32))
    keys = indices, indices[1::2]  # all of some memory, and a part
    for key in reversed(keys):
        check(x[key], a[key.read()])
    write(indices, 5)
    for key in keys:
        with pytest.raises(IndexError, match="index 5 is out of range"):
            x[key]
        with pytest.raises(IndexError, match="index 5 is out of range"):
            x[key] = 1
    check(x, a)


def test_a_mask_is_counted_again_after_any_write(write):
    (a, x), mask = pair(6), xp.asarray(np.zeros(6, bool))
    check(x[mask], a[:0])
    write(mask, True)
    check(x[mask], a[:4])


@pytest.mark.parametrize("is_bound", [False, True])
def test_each_launch_of_a_kernel_is_a_write(queue, kernels, is_bound):
    (a, x), indices = pair(5), xp.zeros(3, dtype=xp.int32)
    add = kernels["add"]
    kernel, arguments = (add.bind(indices, 1), ()) if is_bound else (add, (indices, 1))
    for index in range(5):
        check(x[indices], a[[index] * 3])
        kernel.submit(queue, 3, *arguments)
    with pytest.raises(IndexError, match="out of range"):
        x[indices]


def test_nothing_is_remembered_of_memory_that_is_a_buffer(queue):
    (a, x), indices = pair(5), xp.zeros(3, dtype=xp.int32)
    buffer = indices.buffer
    check(x[indices], a[[0, 0, 0]])
    buffer.fill(queue, 5)
    with pytest.raises(IndexError, match="out of range"):
        x[indices]


def test_a_new_array_inherits_nothing_with_its_memory():
    (a, x), indices = pair(5), xp.zeros(3, dtype=xp.int32)
    check(x[indices], a[[0, 0, 0]])
    del indices
    for each in [xp.full(3, 5, dtype=xp.int32) for _ in range(8)]:
        with pytest.raises(IndexError, match="out of range"):
            x[each]


def test_a_known_range_is_checked_against_each_length():
    (a, x), indices = pair(5), xp.asarray(np.int32([0, 4, -5]))
    check(x[indices], a[[0, 4, -5]])
    for key in (indices[:2], indices[::2]):
        with pytest.raises(IndexError, match="out of range"):
            x[:4][key]
    check(x[:4][indices[:1]], a[:1])


@pytest.mark.parametrize("key", ["x % 5", "(x % 5)[::2]", "x > 0"])
def test_only_the_first_use_of_an_index_waits(key):
    a, x = pair(5)
    index = eval(key, {"x": x})
    with commands() as first:
        x[index]
    with commands() as later:
        picked = x[index]
        x[index] = picked
    check(picked, a[eval(key, {"x": a})])
    assert "read" in first and "read" not in later


@pytest.mark.parametrize(
    "key", ["xp.asarray([3, -1])", "xp.argsort(x)", "xp.nonzero(x)[0]", "xp.arange(4, -6, -3)"]
)
def test_indices_whose_range_follows_from_their_making_never_wait(key):
    a, x = pair(5)
    index = eval(key, {"x": x, "xp": xp})
    with commands() as names:
        picked = x[index]
    check(picked, a[index.read()])
    assert len(names) == 1


@pytest.mark.parametrize("ends", [(6,), (5, 0, -1), (-6, 0), (0, -7, -1)])
def test_a_range_that_leaves_the_axis_raises(ends):
    with pytest.raises(IndexError, match="out of range"):
        pair(5)[1][xp.arange(*ends)]


def test_flat_indices_of_a_known_range_unravel_without_a_wait():
    with commands() as names:
        rows, _ = xp.unravel_index(xp.asarray([0, 5]), (2, 3))
    assert "read" not in names and rows.tolist() == [0, 1]
    for indices in ([0, 6], [-1, 5]):
        with pytest.raises(ValueError, match="is not from 0 up to 6"):
            xp.unravel_index(xp.asarray(indices), (2, 3))
