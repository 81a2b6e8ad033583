"""What is kept on disk. A new tuned function stands in for another process."""

import functools
import subprocess
import sys

import numpy as np
import pytest
from helpers import SOURCE, script

import clwrap as cl
from clwrap._cli import main

SECOND = 10**9


@pytest.fixture
def tune(context, queue, clock, cache, kernels, monkeypatch):
    """Calls a new tuned function. Gives the choices that it tried, and its trials' times."""
    program = cl.Program.from_int_ptr(kernels["add"]._open().owner.ptr, context)
    monkeypatch.setattr(cl.Program, "_from_source", lambda *_: program)  # to save time

    def tune(costs, *, source=SOURCE, size=8, amount=1, stop_at=None, **options):
        clock.stop_at = stop_at

        @cl.autotune(source, {"COST": costs}, **options)
        def bump(queue, kernels, choice, data):
            if choice["COST"] == clock.stop_at:
                raise KeyboardInterrupt
            clock.run(choice, abs(choice["COST"]) * data.size // 8)
            if choice["COST"] < 0:
                raise MemoryError if choice["COST"] == -1 else ValueError
            data.fill(queue, amount if choice["COST"] != 13 else -1)

        clock.take()
        bump(queue, cl.Buffer.zeros(context, size, np.int32))
        *tried, used = clock.take()
        assert used == bump.trials.best.choice["COST"]
        return set(tried), [trial.time for trial in bump.trials]

    return tune


def test_nothing_is_tried_twice(tune):
    assert tune([-5, 30, 20]) == ({-5, 30, 20}, [None, 30, 20])
    assert tune([-5, 30, 20]) == (set(), [None, 30, 20])
    # The reference runs again, for its results.
    assert tune([-5, 30, 20, 10]) == ({30, 10}, [None, 30, 20, 10])
    assert tune([30, 20]) == (set(), [30, 20])
    assert tune([30, 10, 20]) == (set(), [30, 10, 20])


def test_times_of_another_size_are_scaled(tune):
    tune([80, 40], size=8)
    assert tune([80, 40, 56], size=5) == ({80, 56}, [50, 25, 35])


def test_a_wrong_choice_is_remembered_for_its_reference_alone(tune):
    for tried in ({20, 13}, set()):
        with pytest.warns(cl.UsageWarning, match="COST=13: differs"):
            assert tune([20, 13]) == (tried, [20, None])
    with pytest.warns(cl.UsageWarning, match="COST=20: differs"):
        assert tune([13, 20]) == ({13, 20}, [13, None])


def test_a_lack_of_memory_is_not_remembered(tune):
    tune([20, -1, -2])
    assert tune([20, -1, -2])[0] == {20, -1}


def test_seconds_count_over_all_processes(tune):
    costs = [SECOND + n for n in range(9)]
    assert tune(costs, seconds=6)[0] == set(costs[:2])
    assert tune(costs, seconds=6)[0] == set()
    assert tune(costs, seconds=11)[0] == {costs[0], costs[2]}


def test_an_interrupted_search_goes_on(tune):
    with pytest.raises(KeyboardInterrupt):
        tune([30, 20, 10], stop_at=10)
    assert tune([30, 20, 10]) == ({30, 10}, [30, 20, 10])


@pytest.mark.parametrize(
    "change",
    [
        {"source": SOURCE + "// more"},
        {"amount": 2},
        {"size": 9},
        {"tolerance": 0.5},
        {"options": "-cl-mad-enable"},
        {"defines": {"N": 1}},
    ],
    ids=lambda change: next(iter(change)),
)
def test_what_tunes_again(tune, change):
    tune([20, 10])
    assert tune([20, 10], **change)[0] == {20, 10}
    assert tune([20, 10])[0] == set()


def test_an_edited_header_or_another_driver_tunes_again(tune, tmp_path, monkeypatch):
    tune = functools.partial(tune, [20, 10], source='#include "a.h"', include_dirs=tmp_path)
    for text, tried in [("// one", {20, 10}), ("// one", set()), ("// two", {20, 10})]:
        (tmp_path / "a.h").write_text(text)
        assert tune()[0] == tried
    monkeypatch.setattr(cl.Device, "driver_version", property(lambda self: "the next"))
    assert tune()[0] == {20, 10}


def test_an_edit_of_the_function_or_a_helper_tunes_again(queue, clock):
    text = """
def amount(): return 1
class Settings:
    def factor(self): return 5
settings = Settings()
def bump(queue, kernels, choice, host):
    clock.run(choice)
    host += amount() * 3 * settings.factor()
"""

    def searches(text):
        exec(text, variables := {"clock": clock})
        cl.autotune(SOURCE, {"COST": [1, 2]})(variables["bump"])(queue, np.zeros(1))
        return len(clock.take()) > 1

    assert searches(text)
    assert not searches("# a comment\n" + text)
    assert searches(text.replace("* 3", "+ 3"))
    assert searches(text.replace("return 1", "return 2"))
    assert searches(text.replace("return 5", "return 6"))


def test_the_caches_settings_hold(tune, cache, monkeypatch):
    tune([20, 10])
    main(["cache", "--clear"])
    assert list(cache.iterdir()) == []
    monkeypatch.setenv("CLWRAP_NO_CACHE", "1")
    assert tune([20, 10])[0] == tune([20, 10])[0] == {20, 10}
    assert list(cache.iterdir()) == []


@pytest.mark.parametrize(
    "damage", [lambda x: b"", lambda x: x[:-9], lambda x: x.replace(b"20", b"02")]
)
def test_a_damaged_file_is_replaced(tune, cache, damage):
    tune([20, 10])
    (file,) = cache.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert tune([20, 10]) == ({20, 10}, [20, 10])
    assert tune([20, 10])[0] == set()


def test_a_cache_that_cannot_be_written(tune, cache):
    cache.write_text("a file")
    assert tune([20, 10]) == ({20, 10}, [20, 10])


@pytest.mark.slow
def test_processes_at_once_and_afterwards(cache, device_query, monkeypatch):
    text = script(f"""
        runs = []

        @cl.autotune({SOURCE!r}, {{"GROUP": [1, 2, 4, 8]}})
        def bump(queue, kernels, choice, data, name="add"):
            runs.append(choice)
            assert name in {{"add", "set", "spin"}}  # a set's order differs between processes
            kernels[name](queue, 8, data, 1, local_size=choice["GROUP"])

        bump(queue, data)
        assert data.read(queue).tolist() == [1] * 8
        print(len(runs))
    """)
    monkeypatch.setenv("CLWRAP_DEVICE", device_query)
    command = [sys.executable, "-c", text]
    both = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    assert max(int(process.communicate(timeout=100)[0]) for process in both) > 4
    assert int(subprocess.check_output(command, timeout=100)) == 1
