"""Arrays beside hand-written kernels and buffers, and the pool."""

import json

import numpy as np
import pytest
from array_helpers import check, need, pair
from helpers import kernel

import clwrap as cl
import clwrap.array as xp
from clwrap.array._core.stream import stream_of


def test_an_array_is_a_kernels_argument(queue, kernels):
    a, x = pair((3, 1024))
    for _ in range(2):  # the second launch takes the C path
        kernels["add"](x.device, x.size, x, 2)
        kernels["add"].submit(queue, 1024, x[1], 5)
    check(x, a + np.int32([[4], [14], [4]]))


def test_it_is_checked_like_a_buffer(context, queue, kernels):
    (a, x), add = pair((4, 1024)), kernels["add"]
    add(queue, 1, x, 0)
    with pytest.raises(TypeError, match="int"):
        add(queue, 1, xp.empty(4, dtype=xp.float32), 1)
    for view in (x.T, x[0, 1:]):
        with pytest.raises(ValueError, match="copy"):
            add(queue, 1, view, 1)
    with pytest.raises(ValueError, match="to_device"):
        add(cl.CommandQueue(context), 1, x, 1)
    check(x, a)


def test_a_buffer_and_an_array_share_memory(context, queue):
    a, _ = pair((4, 6))
    buffer = cl.Buffer.from_array(context, a)
    x = xp.asarray(buffer, device=queue)
    x[1] = a[1] = 9
    np.testing.assert_array_equal(buffer.read(queue), a)
    x[2].buffer.fill(queue, 7)
    a[2] = 7
    check(x, a)
    buffer.close()
    with pytest.raises(cl.ClosedError):
        x - x


def test_memory_that_was_a_buffer_is_never_reused(queue):
    a, x = pair(64)
    buffer = x.buffer
    del x
    others = [xp.asarray(np.zeros(64, np.int32)) for _ in range(4)]
    assert not any(each.read().any() for each in others)
    np.testing.assert_array_equal(buffer.read(queue), a)


@pytest.fixture
def allocations(monkeypatch):
    """The sizes of the buffers that are made."""
    sizes, original = [], cl.Buffer.__init__

    def counting(self, context, size, *rest):
        original(self, context, size, *rest)
        sizes.append(size)

    monkeypatch.setattr(cl.Buffer, "__init__", counting)
    return sizes


def test_a_loop_allocates_only_in_its_first_round(allocations):
    _, x = pair((5, 4))
    counts = []
    for _ in range(5):
        xp.sum((x - x) - x[::-1], axis=0)
        counts.append(len(allocations))
    assert counts[0] == counts[-1] > 1
    xp.free_unused_memory()
    x - x
    assert len(allocations) > counts[-1]


def test_the_pool_stays_bounded_when_sizes_vary(queue, allocations):
    for megabytes in range(1, 40):
        for eighths in range(8):
            xp.empty((8 * megabytes + eighths) << 17, dtype=xp.uint8)
    assert sum(allocations) > 400 << 20
    assert stream_of(queue).pool.nbytes < 300 << 20


def test_operations_have_readable_names_in_a_trace(device, tmp_path):
    x = xp.asarray(np.int32([[1, 2]]), device=device)
    with cl.trace(tmp_path / "run.json"):
        xp.sum(x - x)
    names = {
        each["name"] for each in json.loads((tmp_path / "run.json").read_text())["traceEvents"]
    }
    assert {"subtract_int32", "sum_int64"} <= names


@pytest.mark.parametrize(("dtype", "vector", "f"), [("F", "float2", "f"), ("D", "double2", "")])
def test_any_kernel_can_include_the_complex_header(context, queue, dtype, vector, f):
    need(dtype)
    source = f"""
        #include <clwrap/complex.h>
        kernel void turn(global {vector} *z) {{
            {vector} own = z[get_global_id(0)];
            z[get_global_id(0)] = cdiv{f}(cexp{f}(own), conj{f}(own)) * cabs{f}(own);
        }}
    """
    a = np.array([1 + 2j, -0.5j, 3], dtype)
    x = xp.asarray(a)
    kernel(context, source)(queue, x.size, x)
    check(x, np.exp(a) / a.conj() * abs(a), ulps=16)


def test_an_array_over_a_read_only_buffer_is_read_only(context):
    a = np.arange(4, dtype=np.int32)
    x = xp.asarray(cl.Buffer.from_array(context, a, mode="r"))
    for key in (0, x > 1, [1, 2]):
        with pytest.raises(ValueError, match='mode="r"'):
            x[key] = 5
    check(x + 1, a + 1)


def test_a_buffer_of_another_context_needs_a_device(device):
    with cl.Context(device) as context, pytest.raises(ValueError, match="pass device="):
        xp.asarray(cl.Buffer(context, 4, np.int32))


def test_an_array_of_another_context_names_the_cures(context):
    program = cl.Program(context, "kernel void k(global float *x) {}")
    with cl.Context(context.devices) as other:
        x = xp.empty(2, xp.float32, device=cl.CommandQueue(other))
        with pytest.raises(ValueError, match=r"'x'.*device=queue.*to_device.*x\.device\.context"):
            program.kernels["k"](cl.CommandQueue(context), 2, x)


def test_a_kernel_sees_the_shape_that_an_array_has_been_given_since():
    x, seen = xp.asarray(np.zeros((2, 3), np.float32)), []
    note = cl.NativeKernel(lambda data: seen.append(data.shape))
    note(x.device, x).wait()
    x.shape = 6
    note(x.device, x).wait()
    assert seen == [(2, 3), (6,)]
