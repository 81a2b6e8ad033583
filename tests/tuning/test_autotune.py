"""Choosing: which choices are tried, which are dropped, and which one is used."""

import gc
import inspect
import io
import itertools
import math
import pickle
import threading
import warnings
import weakref
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import SOURCE, ints

import clwrap as cl

SECOND = 10**9


@cl.autotune(SOURCE, {"GROUP": [1, 2]})
def add(queue, kernels, choice, data, amount=1):
    """Adds."""
    return kernels["add"](queue, data.size, data, amount, local_size=choice["GROUP"])


def test_the_fastest_choice_is_used(context, queue, clock):
    @cl.autotune(SOURCE, {"COST": [3000, 1000, 2000], "GROUP": [2]})
    def bump(queue, kernels, choice, data):
        clock.run(choice)
        return kernels["add"](queue, data.size, data, 1, local_size=choice["GROUP"])

    assert bump.trials == ()
    assert bump.trials.best is None
    data = ints(context)
    assert isinstance(bump(queue, data), cl.Event)
    assert clock.take()[-1] == 1000
    bump(queue, data=data)
    assert clock.take() == [1000]
    assert data.read(queue).tolist() == [2] * 8
    assert [trial.time for trial in bump.trials] == [3000, 1000, 2000]
    assert bump.trials.best == cl.Trial({"COST": 1000, "GROUP": 2}, 1000, None)
    assert str(bump.trials).splitlines() == [
        "choice              us",
        "COST=3000 GROUP=2  3.0",
        "COST=1000 GROUP=2  1.0  fastest",
        "COST=2000 GROUP=2  2.0",
    ]
    assert pickle.loads(pickle.dumps(bump.trials)) == bump.trials


def test_it_tunes_for_each_dtype_and_about_each_size(context, queue, clock):
    @cl.autotune(SOURCE, {"COST": [1, 2]})
    def fill(queue, kernels, choice, data):
        clock.run(choice, choice["COST"] if data.size <= 128 else 3 - choice["COST"])
        data.fill(queue, 7)

    def tunes(shape, dtype=np.int32):
        fill(queue, cl.Buffer.zeros(context, shape, dtype))
        return len(clock.take()) > 1, fill.trials.best.choice["COST"]

    assert [tunes(n) for n in (100, 65, 129, 128)] == [(True, 1), (False, 1), (True, 2), (False, 1)]
    assert tunes(100, np.float32) == tunes((10, 10)) == (True, 1)


def test_choices_that_do_not_build_fit_or_return_are_dropped(context, queue, clock):
    source = f"#if BROKEN\n#error not <this> one\n#endif\n{SOURCE}"
    choices = [
        {"BROKEN": 1, "GROUP": 1},
        {"BROKEN": 0, "GROUP": 2**30},
        {"BROKEN": 0, "GROUP": 2},
        {"BROKEN": 0, "GROUP": 4},
    ]

    @cl.autotune(source, choices)
    def bump(queue, kernels, choice, data):
        kernels["add"](queue, 8, data, 1, local_size=choice["GROUP"])
        if choice["GROUP"] == 4:
            raise ZeroDivisionError("after the launch")

    bump(queue, data := ints(context))
    assert data.read(queue).tolist() == [1] * 8
    broken, large, good, raises = bump.trials
    assert broken.reason.startswith("BuildError: <source>:2:")
    assert "max_work_group_size" in large.reason
    assert raises == (choices[3], None, "ZeroDivisionError: after the launch")
    assert good is bump.trials.best
    cells = [cell.text for cell in ElementTree.fromstring(bump.trials._repr_html_()).iter("td")]
    assert cells[2] == broken.reason
    assert "not <this> one" in cells[2]


def test_a_mistake_in_the_call_is_raised_and_not_remembered(context, queue):
    data = ints(context, 32)
    with pytest.raises(TypeError, match="amount") as caught:
        add(queue, data, "one")
    assert "tried 2 of 2 choices" in caught.value.__notes__[0]
    assert all("TypeError" in trial.reason for trial in add.trials)
    with pytest.raises(TypeError, match=r"add\(\): missing .*'data'"):
        add(queue)
    with pytest.raises(TypeError, match="CommandQueue"):
        add(data)
    add(queue, data, 5)
    assert data.read(queue).tolist() == [5] * 32
    assert all(trial.time for trial in add.trials)


def test_a_wrong_choice_is_dropped_however_fast(context, queue, clock):
    @cl.autotune(SOURCE, {"COST": [8, 5, 9]})
    def bump(queue, kernels, choice, data):
        clock.run(choice)
        kernels["add"](queue, min(choice["COST"], 8), data, 1)

    with pytest.warns(cl.UsageWarning, match=r"COST=5: .*data\[5\] is 0, not 1") as caught:
        bump(queue, data := ints(context))
    assert caught[0].filename == __file__
    assert bump.trials.best.choice == {"COST": 8}
    assert data.read(queue).tolist() == [1] * 8


def test_results_that_are_there_already_prove_nothing(context, queue, clock):
    @cl.autotune(SOURCE, {"COST": [8, 5]})
    def put(queue, kernels, choice, data):
        clock.run(choice)
        kernels["set"](queue, choice["COST"], data, 0)

    with pytest.warns(cl.UsageWarning, match="was not tuned"):
        put(queue, data := ints(context))
    assert clock.take() == [8]
    data.fill(queue, 1)
    with pytest.warns(cl.UsageWarning, match="COST=5: differs"):
        put(queue, data)
    assert data.read(queue).tolist() == [0] * 8


def floats(*values, dtype=np.float32):
    return np.array(values, dtype)


RECORD = np.dtype([("weight", np.float32), ("count", np.int32)])


@pytest.mark.parametrize(
    ("reference", "other", "tolerance", "agree"),
    [
        (floats(1, np.nan, np.inf, 0), floats(1, np.nan, np.inf, -0.0), 0, True),
        (floats(1, 2), floats(1, np.nan), 1e9, False),
        (floats(1, np.nan), floats(1, 2), 1e9, False),
        (floats(1, np.inf), floats(1, -np.inf), None, False),
        (floats(1, np.inf), floats(1, 3e38), None, False),
        (floats(1, 2, 1e-9), floats(1.0001, 2, -1e-6), None, True),  # terms that cancel
        (floats(1, 2, 3e38), floats(1.1, 2, 3e38), None, False),
        (floats(1e-20, 2e-20), floats(1e-20, 3e-20), None, False),
        (floats(1, 2, dtype="f8"), floats(1.0001, 2, dtype="f8"), None, False),
        (floats(1, 2), floats(1.1, 2), 0.1, True),
        (floats(1j, 2, dtype="c8"), floats(1.0001j, 2, dtype="c8"), None, True),
        (floats(1j, 2, dtype="c8"), floats(-1j, 2, dtype="c8"), None, False),
        (np.array([2**62]), np.array([2**62 + 1]), None, False),
        (np.uint8([100, 200]), np.uint8([99, 201]), 0.01, True),
        (np.array([(1, 2)], RECORD), np.array([(1.0001, 2)], RECORD), None, True),
        (np.array([(1, 2)], RECORD), np.array([(1, 3)], RECORD), None, False),
        (floats(1, 1), floats(1), None, False),
        (1.5, 2.5, None, False),
        (1.5, None, None, False),
        ((1, [floats(2)]), (1, [floats(3)]), None, False),
        (floats(1), floats(np.nan), math.inf, True),
    ],
)
def test_what_counts_as_the_same_result(queue, clock, reference, other, tolerance, agree):
    @cl.autotune(SOURCE, {"WHICH": [0, 1]}, tolerance=tolerance)
    def pick(queue, kernels, choice, pickled):
        return pickle.loads(pickled)[choice["WHICH"]]

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        pick(queue, pickle.dumps((reference, other)))
    assert [each.category for each in caught] == ([] if agree else [cl.UsageWarning])
    assert (pick.trials[1].reason is None) == agree


def test_a_search_that_is_cut_short_has_climbed(context, queue, clock):
    @cl.autotune(SOURCE, dict.fromkeys("ABC", range(10)), seconds=8)
    def bump(queue, kernels, choice, data):
        distance = abs(choice["A"] - 7) + abs(choice["B"] - 3) + abs(choice["C"] - 5)
        clock.run(choice, SECOND // 20 + distance)
        kernels["add"](queue, 8, data, 1)

    bump(queue, ints(context))
    assert 8 <= clock.nanoseconds / SECOND < 8.3
    assert bump.trials.best.choice == {"A": 7, "B": 3, "C": 5}
    assert sum(trial.reason == "not tried" for trial in bump.trials) > 950


def test_the_wait_for_earlier_commands_does_not_count(context, queue, clock, monkeypatch):
    def finish_slowly(self):
        monkeypatch.setattr(cl.CommandQueue, "finish", finish)
        clock.nanoseconds += 100 * SECOND
        finish(self)

    finish = cl.CommandQueue.finish
    monkeypatch.setattr(cl.CommandQueue, "finish", finish_slowly)
    add(queue, ints(context, 64))
    assert clock.nanoseconds == 100 * SECOND
    assert all(trial.time for trial in add.trials)


def test_no_seconds_mean_the_first_choice_that_runs(context, queue, clock):
    @cl.autotune(SOURCE, {"GROUP": [2**30, 2, 4]}, seconds=0)
    def bump(queue, kernels, choice, data):
        kernels["add"](queue, 8, data, 1, local_size=choice["GROUP"])

    bump(queue, ints(context))
    assert [trial.time is not None for trial in bump.trials] == [False, True, False]


def test_programs_keywords_and_files(context, queue, tmp_path, monkeypatch):
    pair = cl.struct("Pair", a=np.int32, b=np.int32)
    (tmp_path / "headers").mkdir()
    (tmp_path / "headers" / "five.h").write_text("#define FIVE 5")
    text = "#include <five.h>\r\nkernel void put(global Pair *p) { p->a = FIVE * A; p->b = (T)B; }"
    (tmp_path / "put.cl").write_text(text, encoding="utf-16", newline="")
    monkeypatch.chdir(tmp_path)
    keywords = {"options": "-D A=2", "defines": {"B": 3}, "include_dirs": "headers", "types": pair}

    @cl.autotune(type(tmp_path)("put.cl"), {"T": [np.int32]}, **keywords)
    def put(queue, kernels, choice, pairs):
        kernels["put"](queue, 1, pairs)

    monkeypatch.chdir(tmp_path.parent)
    put(queue, pairs := cl.Buffer.zeros(context, 1, pair))
    assert pairs.read(queue).tolist() == [(10, 3)]
    assert "T=int32" in str(put.trials)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"choices": {}}, TypeError, "choices must be like"),
        ({"choices": [1, 2]}, TypeError, "choices must be like"),
        ({"choices": {"A": []}}, ValueError, "empty"),
        ({"choices": {"A": 4}}, TypeError, "values of 'A' must be a list"),
        ({"choices": {"A": "float"}}, TypeError, "must be a list"),
        ({"choices": {"A": {1, 2}}}, TypeError, "reference first"),
        ({"choices": {"A": [(8, 8)]}}, TypeError, "must be a number"),
        ({"choices": {"A B": [1]}}, ValueError, "macro name"),
        ({"choices": {"A": ["1\n#error"]}}, ValueError, "one complete line"),
        ({"choices": {"A": range(10**15)}}, ValueError, "takes 10,000"),
        ({"choices": dict.fromkeys("ABCDEFGHIJKL", range(99))}, ValueError, "takes 10,000"),
        ({"choices": ({"A": n} for n in itertools.count())}, ValueError, "takes 10,000"),
        ({"defines": {"A": 1}}, ValueError, "both choices and defines"),
        ({"source": "blur.cl"}, ValueError, r"pass Path\('blur.cl'\)"),
        ({"source": b"kernel"}, TypeError, "got bytes"),
        ({"tolerance": -1}, ValueError, "tolerance"),
        ({"seconds": math.nan}, ValueError, "seconds"),
        ({"seconds": None}, TypeError, "seconds"),
    ],
)
def test_mistakes_in_the_decorator(arguments, error, message):
    with pytest.raises(error, match=message):
        cl.autotune(**{"source": SOURCE, "choices": {"A": [1]}, **arguments})


@pytest.mark.parametrize("function", [print, lambda queue, x: None, lambda a, b, c: (yield)])
def test_the_function_must_take_kernels_and_a_choice(function):
    with pytest.raises(TypeError, match="queue, kernels, choice"):
        cl.autotune(SOURCE, {"A": [1]})(function)


def test_a_function_that_forgot_kernels_and_choice_is_told_so(queue):
    forgetful = cl.autotune(SOURCE, {"GROUP": [1]})(lambda queue, x, y: None)
    with pytest.raises(TypeError, match=r"\(queue, x, y\) with the queue, the kernels and the"):
        forgetful(queue, 1, 2)


def test_it_looks_like_the_function():
    assert (add.__name__, add.__doc__) == ("add", "Adds.")
    assert str(inspect.signature(add)) == "(queue, data, amount=1)"
    assert pickle.loads(pickle.dumps(add)) is add


def test_commands_on_another_queue_are_refused(context, queue):
    @cl.autotune(SOURCE, {"A": [1, 2]})
    def bump(queue, kernels, choice, other, data):
        kernels["add"](other, 8, data, 1).wait()

    with pytest.raises(ValueError, match="another queue"):
        bump(queue, cl.CommandQueue(context), data := ints(context))
    assert not data.read(queue).any()


def test_threads_search_once(context, clock):
    @cl.autotune(SOURCE, {"COST": [2, 1]})
    def bump(queue, kernels, choice, data):
        clock.run(choice)
        kernels["add"](queue, 8, data, 1)

    def work():
        with cl.CommandQueue(context) as queue:
            start.wait()
            bump(queue, data := ints(context))
            results.append(data.read(queue).tolist())

    start, results = threading.Barrier(4), []
    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == [[1] * 8] * 4
    assert clock.take() == [2] * 4 + [1] * 4 + [1] * 4


def test_a_closed_queue_or_context_raises(device):
    context = cl.Context(device)
    first, second, data = cl.CommandQueue(context), cl.CommandQueue(context), ints(context)
    add(first, data)
    for closed, queue in [(first, first), (context, second)]:
        closed.close()
        with pytest.raises(cl.ClosedError):
            add(queue, data)


def test_a_tuned_function_keeps_no_context_alive(device):
    queue = cl.CommandQueue(context := cl.Context(device))
    add(queue, ints(context)).wait()
    queue.close()
    dropped = weakref.ref(context)
    del queue, context
    gc.collect()
    assert dropped() is None


@pytest.mark.parametrize("is_terminal", [True, False])
def test_only_a_terminal_shows_progress(context, queue, clock, monkeypatch, is_terminal):
    monkeypatch.setattr("sys.stderr", stream := io.StringIO())
    stream.isatty = lambda: is_terminal

    @cl.autotune(SOURCE, {"A": [1, 2]})
    def bump(queue, kernels, choice, data):
        kernels["add"](queue, 8, data, 1)

    bump(queue, ints(context))
    lines = ["tuning bump: 1 of 2, A=1", "tuning bump: 2 of 2, A=2"] * is_terminal
    assert stream.getvalue().strip("\r") == "".join(f"{x}\r{' ' * len(x)}\r" for x in lines)[:-1]


def test_a_choice_with_a_bad_index_is_dropped(context, queue):
    source = """
        #include <clwrap/array.h>
        kernel void bump(ARRAY1(int, x)) { AT1(x, get_global_id(0)) += 1; }
    """

    @cl.autotune(source, {"SIZE": [5, 4, 6]})
    def bump(queue, kernels, choice, view):
        kernels["bump"](queue, choice["SIZE"], view)

    x = cl.array.zeros(8, dtype=np.int32, device=queue)
    with pytest.warns(cl.UsageWarning, match=r"SIZE=5: KernelError(?s:.*)SIZE=6: KernelError"):
        bump(queue, x[::-2])
    assert bump.trials.best.choice == {"SIZE": 4}
    assert x.tolist() == [0, 1] * 4


def test_times_under_the_sanitizer_last_only_while_it_is_on(context, queue, clock):
    @cl.autotune(SOURCE, {"COST": [2, 1]})
    def bump(queue, kernels, choice, data):
        clock.run(choice)
        kernels["add"](queue, 8, data, 1)

    def searches():
        bump(queue, data)
        return len(clock.take()) > 1

    data = ints(context)
    with cl.sanitize():
        assert [searches(), searches()] == [True, False]
    assert searches()
    with cl.sanitize():
        assert not searches()  # so the sanitizer checks the choice that is really used
    assert data.read(queue).tolist() == [4] * 8
