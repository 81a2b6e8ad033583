"""The ARRAY parameters of <clwrap/array.h>."""

import asyncio
import logging
import pickle

import numpy as np
import pytest
from helpers import eventually, ints, kernel, require, script, skip_on_rusticl

import clwrap as cl
import clwrap.array as xp

HEADER = "#include <clwrap/array.h>\n"
SOURCE = """#include <clwrap/array.h>
float from_the_right(ARRAY2(const float, image), long row, long column) {
    return AT2(image, row, SHAPE(image, -1) - 1 - column);
}
kernel void mirror(ARRAY2(const float, x), ARRAY2(float, y)) {
    long row = get_global_id(1), column = get_global_id(0);
    if (row < SHAPE(y, 0) && column < SHAPE(y, 1))
        AT2(y, row, column) = from_the_right(PASS_ARRAY(x), row, column);
}
kernel void put(int value, ARRAY1(int, step), long shift, global int *count) {
    AT1(step, get_global_id(0) + shift) = value;
    if (count) atomic_inc(count);
}
kernel void gather(ARRAY4(const int, x), ARRAY3(int, y), int last) {
    int i = get_global_id(0), j = get_global_id(1), k = get_global_id(2);
    AT3(y, i, j, k) += AT4(x, i, j, k, last);
}
typedef struct { int id; float weight; } Item;
kernel void weigh(ARRAY1(const Item, items), ARRAY1(float3, points), ARRAY1(const float2, z)) {
    size_t i = get_global_id(0);
    AT1(points, i) *= AT1(items, i).weight + AT1(z, i).y;
}
"""
ITEM = np.dtype([("id", "i4"), ("weight", "f4")])


@pytest.fixture(scope="module")
def checked(context):
    return cl.Program(context, SOURCE).kernels


def ramp(queue, *shape, dtype=np.float32):
    host = np.arange(np.prod(shape), dtype=dtype).reshape(shape)
    return host, xp.asarray(host, device=queue)


VIEWS = {
    "whole": lambda x: x,
    "transposed": lambda x: x.T,
    "inner": lambda x: x[1:-1, 1:-1],
    "reversed": lambda x: x[::-1, ::-2],
    "one row": lambda x: x[3:4],
    "empty": lambda x: x[:0],
}


@pytest.mark.parametrize("source", VIEWS)
@pytest.mark.parametrize("target", ["whole", "transposed", "inner", "reversed"])
def test_any_view_is_one_argument(queue, checked, source, target):
    host, x = ramp(queue, 7, 9)
    wanted = VIEWS[source](host)[:, ::-1]
    expected = np.full((20, 20), -1, np.float32)
    window = tuple(map(slice, wanted.shape))
    VIEWS[target](expected)[window] = wanted
    for _ in range(3):  # the C module takes over
        y = xp.full((20, 20), -1, dtype=xp.float32, device=queue)
        checked["mirror"](queue, (16, 16), VIEWS[source](x), VIEWS[target](y)[window])
        np.testing.assert_array_equal(y.read(), expected)


@pytest.mark.parametrize("kind", [cl.Buffer, cl.SVM])
def test_views_of_other_memory_need_no_alignment(context, queue, checked, kind):
    require(context, "svm" if kind is cl.SVM else None)
    host = np.arange(63, dtype=np.float32).reshape(7, 9)
    x, y = kind.from_array(context, host), kind.from_array(context, 0 * host)
    inner = x[1:, 1:4]
    for start in (1, 5):
        checked["mirror"].submit(queue, (3, 6), y=y[:6, start : start + 3], x=inner)
    expected = 0 * host
    expected[:6, 1:4] = expected[:6, 5:8] = host[1:, 3:0:-1]
    np.testing.assert_array_equal(y.read(queue), expected)
    x.close()
    with pytest.raises(cl.ClosedError):
        checked["mirror"](queue, (3, 6), inner, y[:6, :3])


def test_three_and_four_axes_and_a_broadcast(queue, checked):
    host, x = ramp(queue, 3, 4, 5, dtype=np.int32)
    y = xp.ones((2, 3, 4), dtype=xp.int32, device=queue)
    step = checked["gather"].bind(xp.broadcast_to(x, (2, 3, 4, 5)), y, 4)
    step(queue, y.shape), step(queue, y.shape, last=0)
    np.testing.assert_array_equal(y.read(), np.stack([1 + host[..., 4] + host[..., 0]] * 2))
    with pytest.raises(cl.KernelError, match=r"\(\d, \d, \d, 5\) .* shape \(2, 3, 4, 5\)"):
        step(queue, y.shape, last=5).wait()


def test_structs_vectors_and_host_arrays(queue, checked):
    items, points = np.array([(0, 2), (1, 3)], ITEM), np.ones((2, 4), np.float32)
    checked["weigh"].run(queue, 2, items, points, np.array([1j, 2j], np.complex64))
    np.testing.assert_array_equal(points[:, :3], [[3] * 3, [5] * 3])


def test_the_signature_has_one_parameter_for_each(context, checked):
    program = cl.Program(context, SOURCE)
    wanted = ["int value", "ARRAY1(int, step)", "long shift", "global int *count"]
    for each in (checked, cl.Program.from_binary(context, program.binaries).kernels):
        assert list(map(str, each["put"].parameters)) == wanted
    x, y = pickle.loads(pickle.dumps(checked["mirror"].parameters))
    assert (x.const, y.const, y.dtype, str(x)) == (True, False, "f4", "ARRAY2(const float, x)")


def test_unsuitable_arguments_are_refused(context, queue, checked):
    (host, x), mirror = ramp(queue, 4, 4), checked["mirror"]
    mirror(queue, (4, 4), x, x.copy())
    raw = cl.Buffer(context, (4, 20), np.uint8)
    for value, error, words in [
        (x.astype(xp.int32), TypeError, "float32.*astype"),
        (x[0], ValueError, r"takes 2 axes, got <Array \(4,\)"),
        (xp.broadcast_to(x[0], (4, 4)), ValueError, "read-only"),
        (cl.Buffer.from_array(context, host, mode="r"), ValueError, "const"),
        (raw[:, 1:17].view(np.float32), ValueError, "multiple of 4"),
        (xp.asarray(host, device=cl.CommandQueue(context)), ValueError, "another queue"),
        (host, TypeError, "Upload"),
        (None, TypeError, "takes an array"),
    ]:
        with pytest.raises(error, match=f"parameter 'y' .*{words}"):
            mirror(queue, (4, 4), x, value)
    buffer = cl.Buffer.from_array(context, host)
    mirror(queue, (4, 4), x, buffer)
    with buffer.map(queue), pytest.raises(ValueError, match="mapped"):
        mirror(queue, (4, 4), x, buffer)

    items, z = cl.Buffer(context, 4, ITEM), xp.zeros(4, dtype=xp.complex64, device=queue)
    wide = ramp(queue, 4, 8)[1]
    for points, words in [(x[:, :3], "room of four"), (x.T, "adjacent"), (wide[:, 1:5], "of 16")]:
        with pytest.raises(ValueError, match=words):
            checked["weigh"](queue, 4, items, points, z)


def test_what_is_pending_on_an_array_comes_before_the_kernel(queue, checked):
    x = xp.zeros(4, dtype=xp.int32, device=queue)
    for value in (1, 2, 3):
        element = x[0]
        checked["put"](queue, 4, value, x, 0, None)
        assert (int(element), int(x[0])) == (value - 1, value)
    x.shape = (2, 2)
    with pytest.raises(ValueError, match="1 axis"):
        checked["put"](queue, 4, 1, x, 0, None)


async def awaited(event):
    await event


WAITS = {
    "finish": lambda queue, event, x: queue.finish(),
    "wait": lambda queue, event, x: event.wait(),
    "timeout": lambda queue, event, x: event.wait(60),
    "cl.wait": lambda queue, event, x: cl.wait([event]),
    "await": lambda queue, event, x: asyncio.run(awaited(event)),
    "later event": lambda queue, event, x: queue.marker().wait(),
    "read": lambda queue, event, x: x.read(),
    "item": lambda queue, event, x: int(x.sum()),
    "buffer": lambda queue, event, x: x.buffer.read(queue),
    "map": lambda queue, event, x: x.buffer.map(queue),
}


@pytest.mark.parametrize("wait", WAITS)
def test_the_next_wait_raises_and_the_queue_goes_on(queue, checked, wait):
    x = xp.zeros(2000, dtype=xp.int32, device=queue)
    expected = np.zeros(2000)
    for value, shift, index in [(1, 1, 8), (2, -1, -1), (3, 1, 8)]:
        event = checked["put"](queue, 8, value, x[4:12], shift, None)
        with pytest.raises(cl.KernelError) as caught:
            WAITS[wait](queue, event, x)
        assert str(caught.value) == (
            f"kernel 'put', parameter 'step' (ARRAY1(int, step)): index {index} is out of bounds "
            "for shape (8,), at <source>:11\n"
            "   11 |     AT1(step, get_global_id(0) + shift) = value;"
        )
        expected[4 + max(shift, 0) : 12 + min(shift, 0)] = value
        np.testing.assert_array_equal(x.read(), expected)


def test_a_wild_index_or_an_empty_view_touches_nothing(queue, checked):
    x = xp.zeros(8, dtype=xp.int32, device=queue)
    for view, shift in [(x, 2**40), (x, -(2**63)), (x[:0], 0)]:
        checked["put"].submit(queue, 64, 1, view, shift, None)
        with pytest.raises(cl.KernelError):
            queue.finish()
    assert not x.read().any()


def test_a_function_in_a_header_shows_its_own_line(context, queue, tmp_path):
    folder = tmp_path / "a folder whose name is longer than what the report keeps, é"
    folder.mkdir()
    (folder / "get.h").write_text("\nint get(ARRAY1(int, a)) { return AT1(a, 4); }\n")
    main = '#include "get.h"\nkernel void k(ARRAY1(int, x)) { AT1(x, 0) = get(PASS_ARRAY(x)); }'
    (folder / "main.cl").write_text(HEADER + main)
    program = cl.Program.from_file(
        context, folder / "main.cl", defines={"k": "k", "offset": 1, "i": 2}
    )
    program.kernels["k"].submit(queue, 1, cl.Buffer(context, 4, np.int32))
    program.close()
    with pytest.raises(cl.KernelError, match="parameter 'x'") as caught:
        queue.finish()
    assert f"{folder / 'get.h'}:2\n    2 | int get(" in str(caught.value)


def test_a_fault_belongs_to_its_queue_and_outlasts_earlier_waits(context, queue, checked):
    x, other = cl.Buffer(context, 4, np.int32), cl.CommandQueue(context)
    early, gate = checked["put"](queue, 4, 1, x, 0, None), cl.UserEvent(context)
    late = checked["put"](queue, 4, 1, x, 1, None, wait_for=gate)
    early.wait()
    gate.complete()
    assert eventually(lambda: late.status == cl.EventStatus.COMPLETE)
    checked["put"](other, 4, 1, x, 0, None).wait()
    with pytest.raises(cl.KernelError):
        queue.close()


def test_a_fault_follows_its_data_to_another_queue(context, queue, checked):
    x, other = xp.zeros(4, dtype=xp.int32, device=queue), cl.CommandQueue(context)
    checked["put"](queue, 4, 1, x, 1, None)
    with pytest.raises(cl.KernelError):
        x.to_device(other).read()
    y = cl.Buffer(context, 4, np.int32)
    for _ in range(3):
        faulty = checked["put"](queue, 4, 1, y, 1, None)
        with pytest.raises(cl.KernelError):
            checked["put"](other, 4, 1, y, 0, None, wait_for=faulty).wait()
    queue.finish()


def test_a_fault_outlives_a_dropped_queue(context, checked):
    queue = cl.CommandQueue(context)
    event, state = checked["put"](queue, 4, 1, ints(context, 4), 1, None), queue._state
    del queue
    assert eventually(lambda: state.handle is None)
    with pytest.raises(cl.KernelError):
        event.wait()


@pytest.mark.slow
def test_a_bad_index_ends_the_wait_for_an_endless_loop(run_python, device, asynchronous):
    skip_on_rusticl(device, "cuts loops short")
    search = "kernel void k(ARRAY1(int, x)) { long i = 0; while (AT1(x, i) != 42) i++; }"
    body = f"""
        cl.Program(context, {HEADER + search!r}).kernels["k"](queue, 1, data)
        queue.finish()
    """
    assert "index 8 is out of bounds" in run_python(script(body), status=1).stderr


@pytest.mark.slow
def test_exit_logs_a_fault_that_nothing_waited_for(run_python, asynchronous):
    source = HEADER + "kernel void k(ARRAY1(int, x)) { AT1(x, 8) = 0; }"
    body = f"""
        k = cl.Program(context, {source!r}).kernels["k"]
        event = k(queue, 1, data)
        while event.status != cl.EventStatus.COMPLETE: pass
    """
    assert "index 8 is out of bounds" in run_python(script(body)).stderr


def test_closing_a_context_logs_a_fault(device, caplog):
    with caplog.at_level(logging.WARNING, "clwrap"), cl.Context(device) as context:
        source = HEADER + "kernel void k(ARRAY1(int, x)) { AT1(x, 4) = 0; }"
        queue = cl.CommandQueue(context)
        event = kernel(context, source)(queue, 1, cl.Buffer(context, 4, np.int32))
        # Else the close may be a long wait, which raises the fault instead.
        assert eventually(lambda: event.status == cl.EventStatus.COMPLETE)
    assert "index 4 is out of bounds" in caplog.text


def test_unchecked_arrays_take_the_same_views(context, queue):
    unchecked = cl.Program(context, "#define CLWRAP_UNCHECKED\n" + SOURCE).kernels
    x, count = xp.zeros(8, dtype=xp.int32, device=queue), cl.Buffer.zeros(context, 1, np.int32)
    for _ in range(2):
        unchecked["put"](queue, 3, 7, x[1:5:2], 0, count)
    assert x.read().tolist() == [0, 7, 0, 7, 0, 7, 0, 0] and count.read(queue) == 6


@pytest.mark.parametrize("access", ["x[0] = 0", "AT1(x, 0) = 0", "AT2(x, 0, 0.5f) = 0"])
def test_a_misuse_does_not_compile(context, access):
    with pytest.raises(cl.BuildError, match=r"<source>:2"):
        cl.Program(context, HEADER + f"kernel void k(ARRAY2(int, x)) {{ {access}; }}")
