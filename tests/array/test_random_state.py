"""A generator's state: released seeds, pickles, children, and NumPy's older interface."""

import copy
import pickle
import pickletools
from pathlib import Path

import numpy as np
import pytest
from array_helpers import check, has_doubles

import clwrap as cl
import clwrap.array as xp

# Of default_rng(7), after random(10, float32) and spawn(2).
FIRST_FORMAT = Path(__file__).parents[1] / "data" / "generator_v1.pickle"


def draw(rng):
    return rng.integers(1000, size=4).tolist()


def test_a_released_seed_keeps_its_numbers():
    rng = xp.random.default_rng(5)
    first = rng.random(2).tolist()
    assert first == [0.06970701105100618, 0.965726999795003] or not has_doubles()
    assert rng.integers(0, 1000, 3).tolist() == [156, 688, 693]
    assert rng.permutation(5).tolist() == [4, 0, 1, 3, 2]
    assert rng.uniform(1, 3, 2, dtype="f4").tolist() == [1.699853777885437, 2.3056678771972656]


def test_a_pickle_of_the_first_format_loads(queue):
    rng = pickle.loads(FIRST_FORMAT.read_bytes())
    assert rng.device is queue
    assert draw(rng) == [250, 989, 336, 468]
    assert draw(rng.spawn(1)[0]) == [11, 206, 507, 222]


@pytest.mark.parametrize("protocol", [0, 2, pickle.HIGHEST_PROTOCOL])
def test_a_pickle_goes_on_with_the_sequence_and_names_only_public_modules(queue, device, protocol):
    rng, state = xp.random.default_rng([1, 2], device), xp.random.RandomState()
    draw(rng), rng.spawn(2), state.rand(3)
    stored = pickle.dumps([rng, state, xp.random.default_rng], protocol)
    texts = [text for _, text, _ in pickletools.genops(stored) if isinstance(text, str)]
    assert {text.split()[0] for text in texts if "." in text} == {"clwrap.array.random"}
    loaded, loaded_state, _ = pickle.loads(stored)
    assert loaded.device is queue
    assert draw(loaded) == draw(rng)
    assert draw(loaded.spawn(1)[0]) == draw(rng.spawn(1)[0])
    assert loaded_state.rand(3).tolist() == state.rand(3).tolist()


def test_a_later_format_is_refused():
    later = FIRST_FORMAT.read_bytes().replace(b"version\x94K\x01", b"version\x94K\x02")
    with pytest.raises(ValueError, match=r"format 2.*Upgrade clwrap"):
        pickle.loads(later)


def test_copies_stay_on_the_queue_and_only_a_deep_one_repeats(device):
    rng = xp.random.default_rng(1, device)
    deep, shallow = copy.deepcopy(rng), copy.copy(rng)
    assert deep.device is shallow.device is rng.device
    assert [draw(rng), draw(shallow)] == [draw(deep), draw(deep)]


def test_children_are_independent_and_leave_the_parents_numbers_alone(device):
    rng = xp.random.default_rng(1, device)
    children = [*rng.spawn(2), *rng.spawn(1), *rng.spawn(0)]
    assert draw(rng) == draw(xp.random.default_rng(1))
    family = [rng, *children, *children[0].spawn(2), *xp.random.default_rng(2, device).spawn(1)]
    assert all(each.device is rng.device for each in family)
    correlations = np.corrcoef([each.random(10_000).read() for each in family])
    assert abs(correlations - np.eye(7)).max() < 0.05


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("rand()", "random()"),
        ("rand(2, 3, dtype='f4')", "random((2, 3), 'f4')"),
        ("randn(2, 3, dtype='f4')", "standard_normal((2, 3), 'f4')"),
        ("random(3, 'f4')", "random(3, 'f4')"),
        ("random_sample(3)", "random(3)"),
        ("standard_normal(3)", "standard_normal(3)"),
        ("randint(1e6, size=3)", "integers(10**6, size=3)"),
        ("randint(2, 9, 3, 'int32')", "integers(2, 9, 3, 'int32')"),
        ("randint(0, size=0)", "integers(1, size=0)"),
        ("uniform(3, 1, 4, dtype='f4')", "uniform(1, 3, 4, dtype='f4')"),
        ("uniform([0, 5], 2)", "uniform([0, 2], [2, 5])"),
        ("normal(1, 2, 3, dtype='f4')", "normal(1, 2, 3, dtype='f4')"),
        ("choice([4, 5, 6], 2, False, [0.5, 0.25, 0.25])",) * 2,
        ("permutation(6)",) * 2,
        ("poisson(4, 3)",) * 2,
        ("exponential(2, 3)",) * 2,
        ("gamma(2, 3, 4)",) * 2,
        ("binomial(9, 0.4, 3)",) * 2,
    ],
)
def test_the_older_interface_gives_the_generators_numbers(old, new):
    expected = eval(f"xp.random.default_rng(4).{new}").read()
    check(eval(f"xp.random.RandomState(4).{old}"), expected)
    xp.random.seed(4)
    check(eval(f"xp.random.{old}"), expected)


def test_the_modules_functions_share_one_sequence_on_any_default_device(queue):
    rng, items = xp.random.default_rng(0), list(range(9))
    xp.random.seed(0)
    first = xp.random.randint(1000, size=4)
    with xp.default_device(cl.CommandQueue(queue.context)) as other:
        second = xp.random.randint(1000, size=4)
    xp.random.shuffle(items)
    assert first.device is queue and second.device is other
    assert [first.tolist(), second.tolist()] == [draw(rng), draw(rng)]
    assert items == rng.permutation(9).tolist()
    with pytest.raises(ValueError, match="one axis"):
        xp.random.choice([[1, 2]])


def test_a_name_that_only_numpy_has_says_what_to_use():
    for owner in (xp.random, xp.random.default_rng(0), xp.random.RandomState(0)):
        with pytest.raises(AttributeError, match=r"lacks NumPy's zipf.*xp\.asarray"):
            owner.zipf(2)
        with pytest.raises(AttributeError, match="no attribute 'zip'"):
            owner.zip(2)
