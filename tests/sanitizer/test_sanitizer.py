"""cl.sanitize. Its trials run on copies, so these faulty kernels harm nothing."""

import os
import subprocess
import sys

import numpy as np
import pytest
from helpers import ints, is_simulator, kernel, needs_program, require, script, skip_on_rusticl

import clwrap as cl
import clwrap.array as xp

SOURCE = """
kernel void copy(global const float *x, global float *y, int from, int to) {
    int i = get_global_id(0);
    y[i + to] = x[i + from];
}
kernel void twice(global float *x) { x[get_global_id(0)] *= 2; }
kernel void largest(global const int *x, global int *top) { atomic_max(top, x[get_global_id(0)]); }
kernel void compact(global const int *x, global int *kept, global int *count) {
    int value = x[get_global_id(0)];
    if (value % 3) kept[atomic_inc(count)] = value;
}
kernel void cast(global const int *x) { ((global int *)x)[2] = 7; }
kernel void look_up(global const int *index, global const float *table, global float *y) {
    int i = get_global_id(0);
    y[i] = table[index[i + 1]];
}
"""


@pytest.fixture(scope="module")
def raw(context):
    return cl.Program(context, SOURCE).kernels


@pytest.fixture(autouse=True)
def sanitized():
    with cl.sanitize():
        yield


def floats(queue, count=1000):
    return xp.arange(count, dtype=xp.float32, device=queue)


@pytest.mark.parametrize("kind", ["array", "buffer", "svm"])
def test_a_write_outside_raises_and_changes_nothing(context, queue, raw, kind):
    require(context, "svm" if kind == "svm" else None)
    host = np.arange(1000, dtype=np.float32)
    if kind == "array":
        x = xp.asarray(host, device=queue)
        read = x.read
    else:
        x = (cl.SVM if kind == "svm" else cl.Buffer).from_array(context, host)
        read = lambda: x.read(queue)  # noqa: E731
    words = r"'twice', parameter 'x' .*: wrote outside its 1000 elements, to elements 1000 to 1023"
    with pytest.raises(cl.KernelError, match=words):
        raw["twice"].submit(queue, 1024, x)
    np.testing.assert_array_equal(read(), host)
    assert raw["twice"](queue, 1000, x).status == cl.EventStatus.COMPLETE
    np.testing.assert_array_equal(read(), 2 * host)


def test_the_zones_are_as_long_as_the_overshoot(device, queue, raw):
    count = 20_000 if is_simulator(device) else 500_000
    with pytest.raises(cl.KernelError, match=f"elements 8 to {count - 1}"):
        raw["twice"](queue, count, floats(queue, 8))


@pytest.mark.parametrize(("shift", "element", "result"), [(1, 1000, 999), (-3, -1, "s 0 to 2")])
def test_a_read_outside_names_its_source_and_its_effect(queue, raw, shift, element, result):
    y = floats(queue)
    words = (
        f"'x' .*read outside its 1000 elements, from element {element}.*'y', at element ?{result}"
    )
    with pytest.raises(cl.KernelError, match=words):
        raw["copy"](queue, 1000, floats(queue) + 5, y, shift, 0)
    assert float(y[1]) == 1


def test_a_read_is_found_through_a_maximum_or_an_index(queue, raw):
    x, top = xp.arange(1000, dtype=xp.int32, device=queue), xp.zeros(1, xp.int32, device=queue)
    with pytest.raises(cl.KernelError, match=r"'x' .*from element 1000"):
        raw["largest"](queue, 1001, x, top)
    with pytest.raises(cl.KernelError, match=r"'index' .*from element 1000"):
        raw["look_up"](queue, 1000, x, floats(queue), floats(queue))


def test_a_write_to_read_only_memory(context, queue, raw):
    with pytest.raises(cl.KernelError, match=r"'x' .*read-only memory, at element 2"):
        raw["cast"](queue, 1, cl.Buffer.zeros(context, 4, np.int32))
    with pytest.raises(cl.KernelError, match=r"'x' .*read-only memory, at elements 0 to 3"):
        raw["twice"](queue, 4, cl.Buffer.from_array(context, np.ones(4, "f4"), mode="r"))


def test_neighbours_are_parted_and_overlaps_are_kept(context, queue, raw):
    x = floats(queue, 3072)
    with pytest.raises(cl.KernelError, match=r"'y' .*to element 1024"):
        raw["copy"](queue, 1024, x[1024:2048], x[:1024], 0, 1)
    with pytest.raises(cl.KernelError, match=r"'y' .*outside its 8 elements, to element 8"):
        raw["copy"](queue, 8, x, x[:8], 2000, 1)
    raw["copy"](queue, 1024, x[:2048], x[1024:], 0, 0)
    assert x.read().tolist() == [*range(1024), *range(1024), *range(2048, 3072)]

    # Were the two parted, this would index far outside.
    source = "kernel void k(global int *a, global int *b) { *a = 0; b[*b] = 5; }"
    both = cl.Buffer.from_array(context, [1000], np.int32)
    kernel(context, source)(queue, 1, both, both)
    assert both.read(queue) == 5


def test_a_kernel_whose_order_varies_is_not_accused(device, queue, raw):
    x = xp.arange(300 if is_simulator(device) else 300_000, dtype=xp.int32, device=queue)
    for _ in range(3):
        kept, count = xp.empty_like(x), xp.zeros(1, xp.int32, device=queue)
        raw["compact"](queue, x.size, x, kept, count)
        assert sorted(kept[: int(count[0])].read()) == [n for n in range(x.size) if n % 3]


def test_new_memory_shows_that_nothing_wrote_it(context, queue):
    xp.zeros(5, xp.float32, device=queue)  # its memory returns to the pool
    assert np.isnan(xp.empty(5, xp.float32, device=queue).read()).all()
    assert np.isnan(xp.empty_like(floats(queue), xp.complex64).read().imag).all()
    assert (xp.empty(5, xp.uint16, device=queue).read() == 0xCDCD).all()
    assert np.isnan(cl.Buffer(context, 5, cl.types.float4).read(queue)).all()
    records = cl.Buffer(context, 5, np.dtype([("n", "u4"), ("x", "f4", 2)])).read(queue)
    assert (records["n"] == 0xCDCDCDCD).all() and np.isnan(records["x"]).all()


def test_behind_a_user_event_the_next_wait_raises(context, queue, raw):
    x, gate = cl.Buffer.from_array(context, np.ones(8, np.float32)), cl.UserEvent(context)
    sound = raw["twice"](queue, 8, x, wait_for=[gate])
    raw["twice"](queue, 9, x)
    gate.complete()
    sound.wait()
    with pytest.raises(cl.KernelError, match="to element 8"):
        queue.finish()
    assert (x.read(queue) == 2).all()


def test_checked_arrays_raise_at_the_launch(context, queue):
    source = """#include <clwrap/array.h>
        kernel void k(ARRAY1(float, x), global float *y) {
            AT1(x, get_global_id(0)) = y[get_global_id(0)] = -1;
        }"""
    both, x = kernel(context, source), floats(queue, 8)
    with pytest.raises(cl.KernelError, match=r"'x' .*index 4"):
        both(queue, 5, x[::-2], floats(queue))
    with pytest.raises(cl.KernelError, match=r"'y' .*to element 3"):
        both(queue, 4, x[::-2], floats(queue, 3))
    assert x.read().tolist() == list(range(8))
    both(queue, 4, x[::-2], floats(queue))
    assert x.read().tolist() == [0, -1, 2, -1, 4, -1, 6, -1]


def test_addresses_in_shared_memory_stay_right(context, queue):
    require(context, "svm")
    source = """
        kernel void link(global ulong *x, global int *unused) { x[0] = (ulong)(x + 1); x[1] = 0; }
        kernel void follow(global ulong *x, global ulong *to) { *(global ulong *)to[0] += 1; }"""
    kernels, x = cl.Program(context, source).kernels, cl.SVM(context, 2, np.uint64)
    kernels["link"].bind(x, None)(queue, 1)
    with pytest.warns(cl.UsageWarning, match="cannot check kernel 'follow'"):
        kernels["follow"](queue, 1, x, x)
        kernels["follow"](queue, 1, x, cl.Buffer.from_array(context, [x.int_ptr + 8], np.uint64))
    assert x.read(queue).tolist() == [x.int_ptr + 8, 2]


def test_operations_with_pointers_are_checked(queue):
    x, y = floats(queue), floats(queue)
    shift = xp.ElementwiseKernel("float *x, int by", "float *y", "y[i + by] = x[i];", name="shift")
    with pytest.raises(cl.KernelError, match=r"shift.*'y': wrote outside its 9 .*to element 9$"):
        shift(x[10:], 1, out=y[501:510], size=9)
    with pytest.raises(cl.KernelError, match=r"'x': read outside its 8 .*from element 8.*'y'"):
        shift(x[10:18], 0, out=y[501:510], size=9)
    shift(x[10:], 0, out=y[501:510], size=9)
    assert y[500:511].read().tolist() == [500, *range(10, 19), 510]


@pytest.mark.slow
def test_mistakes_that_reach_far_do_not_crash(device, run_python):
    if is_simulator(device):
        pytest.skip("too slow on a simulator")
    source = """
        kernel void lanes(global float *y) { vstore4((float4)(1), get_global_id(0), y); }
        kernel void rows(global const int *row, global const float *v, global float *y) {
            int i = get_global_id(0);
            y[i] = 0;
            for (size_t j = row[i]; j < row[i + 1]; j++) y[i] += v[j];
        }"""
    body = f"""
        import pytest
        kernels = cl.Program(context, {source!r}).kernels
        y, v = (cl.Buffer.from_array(context, np.ones(1 << 22, "f4")) for _ in range(2))
        with cl.sanitize():
            with pytest.raises(cl.KernelError, match="wrote outside"):
                kernels["lanes"](queue, y.size, y)
            with pytest.raises(cl.KernelError, match="'row' .*read outside"):
                kernels["rows"].run(queue, 8, list(range(0, 80, 10)), v, y)
    """
    run_python(script(body))


@pytest.mark.slow
def test_trials_leave_images_alone(context, queue):
    require(context, "images")
    source = """kernel void k(global const float *x, write_only image2d_t image, global float *y) {
        int i = get_global_id(0);
        write_imagef(image, (int2)(i % 4, 0), (float4)(y[i] = x[i]));
    }"""
    draw, image = kernel(context, source), cl.Image.from_array(context, np.ones((1, 4, 4), "f4"))
    with pytest.raises(cl.KernelError, match="read outside"):
        draw(queue, 4, floats(queue, 3), image, floats(queue))
    assert (image.read(queue) == 1).all()
    draw(queue, 4, floats(queue), image, floats(queue))
    assert image.read(queue)[0, :, 0].tolist() == [0, 1, 2, 3]


@pytest.mark.slow
def test_a_kernel_with_global_variables_runs_once(context, queue):
    skip_on_rusticl(context, "aborts on a program's global variables")
    source = "global int n = 0; kernel void k(global int *y, int i) { y[i] = ++n; }"
    try:
        count, y = kernel(context, source, options="-cl-std=CL2.0"), ints(context, 2)
    except cl.BuildError:
        pytest.skip("the device lacks global variables")
    count(queue, 1, y, 0), count(queue, 1, y, 1)
    assert y.read(queue).tolist() == [1, 2]
    with pytest.raises(cl.KernelError, match="to element 2"):
        count(queue, 1, y, 2)

    source = "kernel void k(global int *y) { y[0] = y[2]; }"
    with pytest.raises(cl.KernelError, match="read outside"):
        kernel(context, source, options="-cl-std=CL2.0")(queue, 1, y)


def test_a_trace_shows_only_the_launch(context, raw):
    require(context, "profiling")
    with cl.trace() as trace:
        queue = cl.CommandQueue(context)
        raw["twice"](queue, 4, cl.Buffer.zeros(context, 4, np.float32))
    assert [command.name for command in trace.commands] == ["twice"]


@pytest.mark.slow
def test_the_variable_turns_it_on_and_a_kernel_prints_once(run_python):
    result = run_python(
        """
        import numpy as np, clwrap as cl
        queue = cl.CommandQueue(cl.Context())
        source = 'kernel void k(global int *x, int i) { x[0] += x[i]; printf("at %d\\\\n", i); }'
        k, x = cl.Program(queue.context, source).kernels["k"], np.ones(2, "i4")
        k.run(queue, 1, x, 1)
        assert x.tolist() == [2, 1]
        k.run(queue, 1, x, 2)
        """,
        env={"CLWRAP_SANITIZE": "1"},
        status=1,
    )
    assert result.stdout.count("at 1") == 1 and "read outside" in result.stderr


SIMULATED = """
import numpy as np, clwrap as cl, clwrap.array as xp
queue = cl.CommandQueue(cl.Context())
source = '''kernel void k(global float *x) {
    x[get_global_id(0)] = ONE;
}'''
k = cl.Program(queue.context, source, defines={"ONE": 1}).kernels["k"]
x = xp.zeros(1000, dtype=xp.float32, device=queue)
k(queue, 1001, x).wait()
with cl.sanitize():
    for size in (1000, 1001, 2100, 1002):  # the simulator falls silent after a thousand reports
        try:
            k(queue, size, x)
        except cl.KernelError as error:
            print(error)
"""


@pytest.mark.slow
@needs_program("oclgrind")
@pytest.mark.parametrize("has_log", [False, True])
def test_the_simulator_sees_past_the_pool_and_gives_the_line(tmp_path, has_log):
    log = tmp_path / "log"
    command = ["oclgrind", *["--log", log] * has_log, sys.executable, "-c", SIMULATED]
    environment = dict(os.environ, CLWRAP_DEVICE="", CLWRAP_LIBRARY="")
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert "Invalid write" in (log.read_text() if has_log else result.stderr)
    assert "to element 1000\nInvalid write" in result.stdout, result.stdout + result.stderr
    assert "<source>:2\n    2 |     x[get_global_id(0)] = ONE;" in result.stdout
    assert "1000 to 2099" in result.stdout and "1000 to 1001" in result.stdout
