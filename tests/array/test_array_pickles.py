"""Pickles of arrays are a stored format. What version 1 wrote must load in every later release."""

import pickle
import pickletools
from pathlib import Path

import numpy as np
import pytest
from array_helpers import check, pair

import clwrap as cl
import clwrap.array as xp

VERSION_1 = Path(__file__).parents[1] / "data" / "arrays_v1.pickle"
STORED = [
    np.arange(6, dtype=np.float32).reshape(2, 3),
    np.array([True, False]),
    np.zeros((0, 2), np.int8),
    np.array(1 + 2j, np.complex64),
    np.float16([0.1, -np.inf]),
    np.uint64(2**63 + 1),
]


def test_version_1_loads():
    with VERSION_1.open("rb") as file:
        for _protocol in (2, 5):
            *arrays, function = pickle.load(file)
            check(arrays, STORED)
            assert [xp.isscalar(x) for x in arrays] == [np.isscalar(a) for a in STORED]
            assert function is xp.arctan2


@pytest.mark.parametrize("protocol", [0, 2, 4, 5])
def test_any_view_loads_as_a_new_array_on_the_default_device(context, queue, protocol):
    a, x = pair((3, 4))
    x = x.to_device(cl.CommandQueue(context))
    views = [x.T[::-1], xp.broadcast_to(x[0], (2, 4)), x[1, 2], x[:0]]
    stored = pickle.dumps(views, protocol)
    texts = [str(text) for _, text, _ in pickletools.genops(stored)]
    assert not [text for text in texts if "._" in text or "numpy" in text]
    loaded = pickle.loads(stored)
    check(loaded, [a.T[::-1], a[[0, 0]], a[1, 2], a[:0]])
    assert all(type(each) is xp.Array and each.device == queue for each in loaded)
    loaded[1][0] = 0


def test_the_bytes_can_travel_beside_the_pickle():
    (a, x), buffers = pair(1000), []
    stored = pickle.dumps(x, 5, buffer_callback=buffers.append)
    assert len(stored) < 300
    check(pickle.loads(stored, buffers=buffers), a)


def test_a_later_version_is_refused():
    stored = pickle.dumps(xp.arange(3), 0).replace(b"I1\n", b"I2\n", 1)
    with pytest.raises(pickle.UnpicklingError, match="format 2"):
        pickle.loads(stored)


def test_functions_and_their_results_name_only_public_modules():
    x = xp.asarray([2, 1, 2])
    results = xp.unique_all(x), xp.unique_counts(x), xp.unique_inverse(x)
    for module in (xp, xp.special, xp.lib.stride_tricks):
        for each in filter(callable, (getattr(module, name) for name in module.__all__)):
            stored = pickle.dumps(each)
            assert b"clwrap.array._" not in stored and pickle.loads(stored) is each
    assert b"clwrap.array._" not in pickle.dumps(results)
    check(pickle.loads(pickle.dumps(results))[1].counts, np.int64([1, 2]))
