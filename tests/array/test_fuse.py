"""`fuse` changes the number of kernels, and nothing else."""

import json
import threading

import numpy as np
import pytest
from array_helpers import check, numbers, pair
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


def launches(path, function, *arguments):
    with cl.trace(path):
        result = function(*arguments)
    events = json.loads(path.read_text())["traceEvents"]
    return result, len([each for each in events if each["ph"] == "X"])


def test_an_expression_and_its_reduction_are_one_kernel(device, tmp_path):
    a = numbers((6, 7), "float32")
    x = xp.asarray(a, device=device)

    def change(u):
        return abs(0.25 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:]) - u[1:-1, 1:-1]).max(axis=1)

    result, count = launches(tmp_path / "run.json", xp.fuse(change), x)
    check(result, change(a))
    assert count == 1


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
