"""Shared virtual memory."""

import itertools

import numpy as np
import pytest
from helpers import kernel, require
from numpy.testing import assert_array_equal

import clwrap as cl

GRID = np.arange(24, dtype=np.int32).reshape(4, 6)


@pytest.fixture(params=["coarse", "fine"])
def shared(context, request):
    require(context, "fine svm" if request.param == "fine" else "svm")
    return cl.SVM.from_array(context, GRID, fine=request.param == "fine")


def test_kernels_take_it_at_any_offset(shared, queue, kernels):
    kernels["add"](queue, 24, shared, 10)
    kernels["set"](queue, 2, shared[1, 1:], -1)
    expected = GRID + 10
    expected[1, 1:3] = -1
    with shared.map(queue, "r") as array:
        assert_array_equal(array, expected)
        assert array.ctypes.data == shared.int_ptr
    with pytest.raises(TypeError, match="'data'"):
        kernels["add"](queue, 24, shared.view(np.float32), 10)


@pytest.mark.parametrize("freed", [False, True])
@pytest.mark.parametrize("gated", [False, True])
def test_a_parameter_takes_it_and_buffers_in_turn(context, queue, freed, gated, monkeypatch):
    require(context, "svm")
    monkeypatch.setattr(context._quirks, "svm_argument_sticks", True)  # so that any driver tries it
    source = "kernel void put(global int *a, int n, global int *b) { *a = n, *b = -n; }"
    put, earlier = cl.Program(context, source).kernels["put"], []
    for turn, kinds in enumerate(2 * list(itertools.product((cl.SVM, cl.Buffer), repeat=2)), 1):
        a, b = (kind.from_array(context, np.zeros(1, np.int32)) for kind in kinds)
        gate = cl.UserEvent(context)
        done = put(queue, 1, a, turn, b, wait_for=gate if gated else ())
        gate.complete()
        done.wait()
        assert (a.read(queue)[0], b.read(queue)[0]) == (turn, -turn)
        if freed:
            a.close(), b.close()
            queue.finish()
        else:
            earlier.append(a)
    assert [each.read(queue)[0] for each in earlier] == list(range(1, len(earlier) + 1))


def test_it_has_a_buffers_commands(shared, context, queue):
    model = GRID.copy()
    shared[1:3, 2:4].write(queue, [[7, 8], [9, 10]])
    model[1:3, 2:4] = [[7, 8], [9, 10]]
    shared[:, 0].fill(queue, 300)
    model[:, 0] = 300
    shared[:3].copy_to(queue, shared[1:])
    model[1:] = model[:3]
    assert_array_equal(shared.read(queue), model)

    buffer = cl.Buffer(context, (4, 2), np.int32)
    shared[:, 2:4].copy_to(queue, buffer)
    buffer.copy_to(queue, shared[:, 4:])
    model[:, 4:] = model[:, 2:4]
    assert_array_equal(shared[:, 3:].read(queue), model[:, 3:])


def test_migration_keeps_the_contents(shared, queue):
    require(queue.device, "OpenCL 2.1")
    shared.migrate(queue)
    assert_array_equal(shared.read(queue), GRID)


def test_only_fine_memory_is_an_array(shared, queue, kernels):
    if not shared.fine:
        with pytest.raises(ValueError, match="map it"):
            _ = shared.array
        return
    array = shared.array
    array[0, 0] = 50
    done = kernels["add"](queue, 24, shared, 1)
    shared.close()
    done.wait()
    assert array[0, :2].tolist() == [51, 2]


def test_pointers_in_memory_can_be_followed(shared, context, queue):
    source = "kernel void follow(global ulong *link) { link[1] = *(global int *)link[0]; }"
    follow = kernel(context, source)
    link = cl.SVM.from_array(context, [shared[2, 3:].int_ptr, 0], np.uint64)
    follow.set_indirect_svm([shared])
    follow(queue, 1, link)
    assert link.read(queue)[1] == GRID[2, 3]


def test_an_unsupported_kind_names_the_feature_and_the_device(context, device):
    has_atomics = (
        device.numeric_version >= (2, 0) and cl.SVMCapabilities.ATOMICS in device.svm_capabilities
    )
    if has_atomics:
        assert cl.SVM(context, 4, np.int32, atomics=True).fine
        return
    with pytest.raises(cl.UnsupportedError, match=r"(SVM|shared virtual)") as caught:
        cl.SVM(context, 4, np.int32, atomics=True)
    assert device.name in str(caught.value)


def test_from_array_works_in_a_subclass_with_its_own_constructor(context, queue):
    class Counters(cl.SVM):
        def __init__(self, context, count):
            super().__init__(context, count, np.int32)

    require(context, "svm")
    counters = Counters.from_array(context, [1, 2], np.int32)
    assert isinstance(counters, Counters)
    assert counters.read(queue).tolist() == [1, 2]
