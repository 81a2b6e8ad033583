"""`fuse` changes the number of kernels, and nothing else."""

import threading

import numpy as np
import pytest
from array_helpers import check, need, numbers, pair
from costs import builds, commands, python_calls
from hypothesis import given, settings
from hypothesis import strategies as st

import clwrap as cl
import clwrap.array as xp

STATEMENTS = [
    "{0} = {1} + {2}",
    "{0} = {1} * {2} - 3",
    "{0} = xp.where({1} > {2}, {0}, 1)",
    "{0} = {1}[::-1]",
    "{0} = {1}.T",
    "{0} = {1}",
    "{0} += {1}",
    "{0}[1:] = {1}[:-1] + {2}[1:]",
    "{0}[0] = 5",
    "{0} = {1} - xp.max({2} + {1}, axis=0)",
    "{0} = xp.sort({1} + 1, axis=1)",
    "{0} = {1} + 1 if xp.max({2}) % 2 else {1} - {2}",
]
statements = st.builds(
    lambda text, names: text.format(*names),
    st.sampled_from(STATEMENTS),
    st.tuples(*[st.sampled_from("abc")] * 3),
)


@settings(max_examples=settings().max_examples // 2)
@given(st.lists(statements, min_size=3, max_size=9))
def test_a_random_function_keeps_its_meaning(lines):
    source = "\n    ".join(["def function(xp, a, b, c):", *lines, "return a, b, c"])
    exec(source, scope := {})
    function, hosts = scope["function"], [numbers((3, 3), seed=seed) for seed in range(3)]
    plain, fused = ([xp.asarray(each) for each in hosts] for _ in range(2))
    expected = [*function(np, *hosts), *hosts]
    check([*function(xp, *plain), *plain], expected)
    check([*xp.fuse(function)(xp, *fused), *fused], expected)


def test_an_expression_and_its_reduction_are_one_kernel():
    a, x = pair((6, 7), "float32")

    def change(u):
        return abs(0.25 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:]) - u[1:-1, 1:-1]).max(axis=1)

    with commands() as names:
        result = xp.fuse(change)(x)
    check(result, change(a))
    assert len(names) == 1


def test_a_very_long_expression_is_split():
    arrays = [pair(4, seed=seed) for seed in range(100)]

    def long(operands):
        total = operands[0]
        for each in operands * 4:
            total = total * 3 + each
        return total

    check(xp.fuse(long)([x for _, x in arrays]), long([a for a, _ in arrays]))


def test_a_changed_closure_is_seen():
    a, x = pair(4)
    scaled = xp.fuse(lambda: x * factor - 1)
    for factor in (2, 3):
        check(scaled(), a * factor - 1)


def test_what_escapes_through_an_exception_has_its_value():
    (a, x), escaped = pair(4), []

    @xp.fuse
    def failing():
        escaped.append(x * 2 - 1)
        raise KeyError

    with pytest.raises(KeyError):
        failing()
    x[...] = 0
    check(escaped[0], a * 2 - 1)


@pytest.mark.parametrize("writer", ["kernel", "buffer", "thread"])
def test_any_write_comes_after_the_pending_reads(queue, kernels, writer):
    a, x = pair(4)

    @xp.fuse
    def function():
        y = x * 2 - 1
        if writer == "kernel":
            kernels["set"](queue, 4, x, 0)
        elif writer == "buffer":
            x.buffer.fill(queue, 0)
        else:
            thread = threading.Thread(target=x.__setitem__, args=(..., 0))
            thread.start()
            thread.join()
        return y

    check((function(), x), (a * 2 - 1, a * 0))


def test_a_context_can_close_inside_a_fused_function(device):
    @xp.fuse
    def work():
        with cl.Context(device) as context:
            return xp.ones(2, device=cl.CommandQueue(context)) + 1

    closed = work()
    assert "closed" in repr(closed)
    with pytest.raises(cl.ClosedError):
        closed.read()


def test_python_exits_while_a_daemon_thread_fuses(run_python):
    script = """
        import os, threading
        import clwrap.array as xp

        WORK = '''if True:
            step = xp.fuse(lambda x: x * 2 - 1)
            def work():
                while True:
                    for _ in range(500):
                        step(x)
                    busy.set()
        '''
        # The thread has names of its own, since it would keep this module's, and so `last`, alive.
        scope = {"xp": xp, "x": xp.ones(1000, dtype="i4"), "busy": threading.Event()}
        exec(WORK, scope)

        class Last:
            def __del__(self, step=scope["step"], x=scope["x"], write=os.write):
                write(1, b"%d" % step(x).read()[0])

        (scope["x"] * 2 - 1).read()  # so that the exit needs no build
        last = Last()
        threading.Thread(target=scope["work"], daemon=True).start()
        scope["busy"].wait()
    """
    assert run_python(script, timeout=30).stdout == "1"


def test_a_loop_that_looks_at_its_array_builds_no_kernel_for_later_rounds():
    @xp.fuse
    def halve(x, least):
        while float(xp.max(x)) > least:
            x = x * 0.5
        return x

    x = xp.ones(100, dtype=xp.float32)
    for rounds in (4, 5):  # the last round may be odd or even
        halve(x, 0.5**rounds)
    with builds() as built:
        result = halve(x, 0.5**30)
    check(result, np.full(100, 0.5**30, np.float32))
    assert not built


def test_a_writes_cost_does_not_grow_with_the_pending_arrays():
    x, out = xp.ones(8, dtype=xp.float32), xp.zeros(8, dtype=xp.float32)

    @xp.fuse
    def job(count):
        kept = []
        for i in range(count):
            kept.append(x * 2)
            out[...] = i
        kept.clear()  # to compute them would take builds

    job(4)
    assert python_calls(job, 500) < 15 * python_calls(job, 50)


def all_gaps(x):
    """Of a million elements, more than any device has memory for."""
    return x[:, None] - x[None, :]


def test_what_an_exception_abandons_is_not_computed():
    x = xp.ones(10**6, dtype=xp.float32)

    @xp.fuse
    def interrupted():
        held = abs(all_gaps(x)), x * 2
        raise KeyboardInterrupt(len(held))

    with commands() as names, pytest.raises(KeyboardInterrupt):
        interrupted()
    assert not names


def test_an_array_that_cannot_be_computed_leaves_its_input_writable():
    x, escaped = xp.ones(10**6, dtype=xp.float32), []
    with pytest.raises(cl.OutOfMemoryError):
        xp.fuse(lambda: escaped.append(all_gaps(x)))()
    x[0] = 2
    check(x[:2], np.float32([2, 1]))
    with pytest.raises(cl.Error, match="could not be computed"):
        xp.max(escaped[0])


def test_a_preamble_can_use_the_names_of_an_inputs_header():
    shift = xp.ElementwiseKernel(
        "T x", "T out", "out = x + conj;", preamble="constant float conj = 2;"
    )
    z = xp.asarray(np.complex64([1, -2j]))
    check(xp.fuse(lambda: shift(abs(z)))(), np.float32([3, 4]), ulps=1)


def test_one_function_in_two_precisions():
    need("float64")
    single, double = xp.ones(2, dtype=xp.float32), xp.ones(2, dtype=xp.float64)
    total = xp.fuse(lambda: xp.special.gammainc(single, single) + xp.special.gammainc(double, 1))()
    np.testing.assert_allclose(total.read(), 2 - 2 / np.e, rtol=1e-6)
