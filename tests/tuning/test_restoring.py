"""A tuning call has the effect of one run, or of none if it raises."""

import collections
import dataclasses
import functools
import sys
import threading
import types

import numpy as np
import pytest
from helpers import FEATURE_OF_CLASS, SOURCE, ints, posix_only, require, script

import clwrap as cl
import clwrap.array as xp

pytestmark = pytest.mark.usefixtures("clock")

START = np.arange(24, dtype=np.int32).reshape(4, 6)
tuned = cl.autotune(SOURCE, {"WAY": [0, 1, 2]})


def test_arguments_by_position_by_keyword_and_in_containers(context, queue):
    @tuned
    def bump(queue, kernels, choice, first, pair, *rest, table, **more):
        for data in (first, pair[0], pair[1][0], *rest, table["key"], *more.values()):
            kernels["add"](queue, 8, data, 1)

    a, b, c, d, e = (ints(context) for _ in range(5))
    array = xp.zeros(8, dtype=np.int32, device=queue)
    bump(queue, a, (b, [array]), c, a, table={"key": d}, extra=e)
    assert [each.read(queue)[0] for each in (a, b, c, d, e)] == [2, 1, 1, 1, 1]
    assert array.tolist() == [1] * 8
    assert all(trial.time for trial in bump.trials)


@pytest.mark.parametrize("index", [np.s_[:], np.s_[1:3, 2:5], np.s_[2], np.s_[:0]])
@pytest.mark.parametrize("kind", [cl.Buffer, cl.SVM, cl.Image])
def test_each_kind_of_memory_and_its_views(context, queue, kind, index):
    require(context, FEATURE_OF_CLASS.get(kind))
    start = np.stack([START] * 4, axis=-1)
    memory = kind.from_array(context, start)

    @tuned
    def double(queue, kernels, choice, view):
        view.write(queue, view.read(queue) * 2)
        return 0

    double(queue, memory[index])
    start[index] *= 2
    np.testing.assert_array_equal(memory.read(queue), start)
    assert all(trial.time for trial in double.trials)


def test_the_hidden_channels_of_an_image(context, queue):
    require(context, "images")
    image = cl.Image(context, (4, 6, 3), ("rgba", "float"))
    pixels = cl.Buffer.from_array(context, np.full((4, 6, 4), 3, np.float32))
    pixels.copy_to(queue, image)

    @tuned
    def double(queue, kernels, choice, image):
        image.copy_to(queue, stored := cl.Buffer(context, (4, 6, 4), np.float32))
        stored.write(queue, stored.read(queue) * 2)
        stored.copy_to(queue, image)

    double(queue, image)
    image.copy_to(queue, pixels)
    assert (pixels.read(queue) == 6).all()


def test_views_of_arrays_that_overlap_or_are_read_only(queue):
    def step(module, view, other, row):
        view += row
        other *= 2
        return module.sum(other)

    def views(module, x, row):
        return x.T[::-2], x[1:], module.broadcast_to(row, (3, 4))

    x, expected, row = xp.asarray(START, device=queue), START.copy(), START[1, :4]
    function = tuned(lambda queue, kernels, choice, *arrays: step(xp, *arrays))
    total = function(queue, *views(xp, x, xp.asarray(row, device=queue)))
    assert int(total) == step(np, *views(np, expected, row))
    np.testing.assert_array_equal(x.read(), expected)


def test_host_arrays(queue):
    @tuned
    def bump(queue, kernels, choice, host):
        kernels["add"].run(queue, host.size, host, 1)

    bump(queue, host := START.copy())
    np.testing.assert_array_equal(host, START + 1)


@dataclasses.dataclass(slots=True)
class State:
    used: cl.Buffer
    unused: cl.Buffer


def test_memory_that_the_code_names(context, queue, monkeypatch):
    outer, default, state = ints(context), ints(context), State(ints(context), ints(context))
    monkeypatch.setitem(globals(), "shared", ints(context))

    def helper(queue, kernel):
        kernel(queue, 8, shared, 1)  # noqa: F821

    def decorated(function):
        return functools.wraps(function)(lambda *args: function(*args))

    @tuned
    @decorated
    def bump(queue, kernels, choice, state, data=default):
        for each in (outer, data, state.used):
            kernels["add"](queue, 8, each, 1)
        helper(queue, kernels["add"])

    with state.unused.map(queue):  # so that a copy of it would raise
        bump(queue, state)
    written = (outer, default, state.used, globals()["shared"])
    assert [each.read(queue)[0] for each in written] == [1] * 4


class Solver:
    def __init__(self, data):
        self._data = data

    def step(self, queue, kernel):
        kernel(queue, 8, self._data, 1)

    __call__ = step

    @property
    def field(self):
        return self._data


class Derived(Solver):
    def step(self, queue, kernel):
        super().step(queue, kernel)


elsewhere = types.ModuleType("elsewhere")
exec("def step(queue, add, solver): add(queue, 8, solver._data, 1)", vars(elsewhere))

# How some memory is passed, and how the function adds to it.
INDIRECT = {
    "method": (Solver, lambda queue, add, x: x.step(queue, add)),
    "super": (Derived, lambda queue, add, x: x.step(queue, add)),
    "call": (Solver, lambda queue, add, x: x(queue, add)),
    "property": (Solver, lambda queue, add, x: add(queue, 8, x.field, 1)),
    "module": (Solver, lambda queue, add, x: elsewhere.step(queue, add, x)),
    "bound method": (lambda data: Solver(data).step, lambda queue, add, x: x(queue, add)),
    "partial": (
        lambda data: functools.partial(Solver.step, Solver(data)),
        lambda queue, add, x: x(queue, add),
    ),
    "bound kernel": (
        lambda data: cl.Program(data.context, SOURCE).kernels["add"].bind(data, 1),
        lambda queue, add, x: x(queue, 8),
    ),
    "deque": (lambda data: collections.deque([data]), lambda queue, add, x: add(queue, 8, *x, 1)),
    "values": (lambda data: {0: data}.values(), lambda queue, add, x: add(queue, 8, *x, 1)),
}


@pytest.mark.parametrize("way", INDIRECT)
def test_memory_that_is_reached_indirectly(context, queue, way):
    wrap, step = INDIRECT[way]

    @tuned
    def bump(queue, kernels, choice, holder, direct):
        step(queue, kernels["add"], holder)
        kernels["add"](queue, 8, direct, 1)

    data, direct = ints(context), ints(context)
    bump(queue, wrap(data), direct)
    assert data.read(queue)[0] == direct.read(queue)[0] == 1
    assert bump.trials.best is not None


def test_a_function_that_swaps_memory_runs_once(context, queue):
    @tuned
    def advance(queue, kernels, choice, state):
        kernels["add"](queue, 8, state.new, 1)
        state.old, state.new = state.new, state.old

    first, second = ints(context), ints(context)
    state = types.SimpleNamespace(old=first, new=second)
    with pytest.warns(cl.UsageWarning, match="not tuned: that swapped or replaced state.new"):
        advance(queue, state)
    assert state.old is second
    assert (first.read(queue)[0], second.read(queue)[0]) == (0, 1)


def test_every_run_starts_from_the_callers_data(context):
    require(context, "out-of-order queues")
    seen = []

    @tuned
    def bump(queue, kernels, choice, data):
        seen.append(int(data.read(queue)[0]))
        kernels["add"](queue, 8, data, 1)

    with cl.CommandQueue(context, out_of_order=True) as queue:
        data = ints(context)
        data.fill(queue, 5)
        bump(queue, data)
    assert len(seen) > 6
    assert set(seen) == {5}


def test_an_input_that_another_queue_has_yet_to_write(context, queue):
    @tuned
    def bump(queue, kernels, choice, data, wait_for):
        kernels["add"](queue, 8, data, 1, wait_for=wait_for)

    data, gate = ints(context), cl.UserEvent(context)
    with cl.CommandQueue(context) as other:
        filled = data.fill(other, 5, wait_for=gate)
        threading.Timer(0.2, gate.complete).start()
        bump(queue, data, wait_for=[filled])
    assert data.read(queue).tolist() == [6] * 8


def test_a_mapped_argument_is_refused_before_any_run(context, queue):
    runs, data = [], ints(context)
    function = tuned(lambda queue, kernels, choice, data: runs.append(choice))
    with data.map(queue, "r"), pytest.raises(ValueError, match="is mapped"):
        function(queue, data)
    assert runs == []


@pytest.mark.slow
def test_an_interrupt_at_any_line_leaves_the_memory_whole(context, queue, monkeypatch):
    monkeypatch.setattr("clwrap._tuning.record.Record.is_settled", lambda *_: False)

    def bump(queue, kernels, choice, data, host):
        kernels["add"](queue, 8, data, 1)
        host += 1

    def interrupt(frame, event, _):
        place = (frame.f_code.co_filename, frame.f_lineno)
        # No signal's handler runs inside this function, which is uninterruptible.
        if "_tuning" not in place[0] or frame.f_code.co_name == "_start_restoring":
            return None
        has_run = "result" in frame.f_locals
        if event == "line" and place not in interrupted and not has_run:
            interrupted.add(place)
            raise KeyboardInterrupt
        return interrupt

    interrupted, earlier = set(), sys.gettrace()
    data, host, function = ints(context), np.zeros(1), tuned(bump)
    while True:
        sys.settrace(interrupt)
        try:
            function(queue, data, host)
            break
        except KeyboardInterrupt:
            pass
        finally:
            sys.settrace(earlier)
        assert (data.read(queue)[0], host[0]) == (0, 0)
    assert (data.read(queue)[0], host[0]) == (1, 1)
    assert len(interrupted) > 150


@posix_only
@pytest.mark.slow
def test_real_signals_during_a_search(run_python):
    run_python(
        script(f"""
        import random
        os.environ["CLWRAP_NO_CACHE"] = "1"

        @cl.autotune({SOURCE!r}, {{"WAY": range(5000)}}, seconds=1000)
        def bump(queue, kernels, choice, data, array):
            kernels["add"](queue, 8, data, 1)
            array[::2] += 1

        array = cl.array.zeros(8, dtype=np.int32, device=queue)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        random.seed(0)
        searches = 0
        while searches < 12:
            try:
                signal.setitimer(signal.ITIMER_REAL, random.uniform(0.1, 0.6))
                bump(queue, data, array)
            except KeyboardInterrupt:
                searches += bump.trials.best is not None
            assert not data.read(queue).any() and not array.read().any()
        """),
        timeout=120,
    )
