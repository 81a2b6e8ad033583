"""Indexing, assignment, and the functions that make or rearrange arrays."""

import numpy as np
import pytest
from array_helpers import check, numbers, pair, shapes, views
from costs import builds, commands, python_calls
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import clwrap.array as xp


def uploaded(key):
    return tuple(xp.asarray(each) if isinstance(each, np.ndarray) else each for each in key)


@given(st.data(), shapes())
def test_basic_indices(data, shape):
    a, x = data.draw(views(shape))
    key = data.draw(hnp.basic_indices(shape, allow_newaxis=True))
    check(x[key], a[key])
    a[key] = values = numbers(a[key].shape, seed=11)
    x[key] = xp.asarray(values)
    check(x, a)


@st.composite
def advanced_keys(draw, shape):
    key, picked = [], draw(st.sampled_from([(3,), (2, 3), (0,), (4, 1)]))
    for axis, length in enumerate(shape):
        kind = draw(st.sampled_from(["slice", "integer", "array", "array", "new"]))
        if kind == "array":
            key.append(numbers(picked, "int64", axis) % (2 * length) - length)
        elif kind == "integer":
            key.append(draw(st.integers(-length, length - 1)))
        else:
            key += [None] * (kind == "new") + [draw(st.slices(length))]
    return tuple(key)


@given(st.data(), shapes(min_dims=1, max_dims=3, least=1))
def test_integer_arrays(data, shape):
    a, x = data.draw(views(shape))
    key = data.draw(advanced_keys(shape))
    check(x[uploaded(key)], a[key])
    a[key] = values = numbers(a[key].shape, seed=11)  # of repeated indices, the last wins
    x[uploaded(key)] = xp.asarray(values)
    check(x, a)


@given(st.data(), shapes(max_dims=3))
def test_masks(data, shape):
    a, x = data.draw(views(shape))
    start = data.draw(st.integers(0, len(shape)))
    mask = numbers(shape[start : data.draw(st.integers(start, len(shape)))], "bool")
    key = (*[slice(None)] * start, mask)
    check(x[uploaded(key)], a[key])
    for value in (7, numbers(a[key].shape, seed=11)):
        a[key] = x[uploaded(key)] = value
        check(x, a)


def test_a_long_mask(either_style):
    a, x = pair(50_021)
    check(x[x > 9], a[a > 9])


@given(st.data(), st.integers(0, 5), st.booleans())
def test_overlapping_assignment_reads_first(data, length, adds):
    def line():
        step = data.draw(st.sampled_from([1, 2, -1]))
        return slice(data.draw(st.integers(4, 6)), None, step)

    (a, x), source, target = pair(16), line(), line()
    for each in (a, x):
        if adds:
            each[target][:length] += each[source][:length]
        else:
            each[target][:length] = each[source][:length]
    check(x, a)


def test_adding_its_own_transpose():
    a, x = pair((200, 200))
    x += x.T
    check(x, a + a.T)


@pytest.mark.parametrize(
    ("statement", "launches"),
    [
        ("x[:3] = x[3:]", 1),
        ("x[:, :3] = x[:, 3:]", 1),
        ("x[::2] = x[1::2]", 1),
        ("x[:3, 3:] = x[3:, :3].T", 1),
        ("x[1:, 1:] += x[1:, :1]", 1),
        ("x[1:] += x[1:]", 1),
        ("x[:, 1:] = x[:, :-1]", 2),
        ("x[2:, 2:] = x[:4, :4]", 2),
        ("x[::-1] = x", 2),
        ("x += x[2]", 2),
    ],
)
def test_only_a_block_that_overlaps_its_target_is_copied_first(statement, launches):
    a, x = pair((6, 6))
    exec(statement, {"x": a})
    with commands() as names:
        exec(statement, {"x": x})
    check(x, a)
    assert len(names) == launches


@pytest.mark.parametrize(("slots", "is_dense"), [(300, True), (50_000, False)])
def test_the_last_value_for_an_element_wins(slots, is_dense, either_style):
    (a, x), (b, values) = pair((slots, 2)), pair((5000, 2), seed=1, most=10**6)
    indices = numbers(5000, "int64", most=100) * (slots // 300)  # a slot has two spellings
    with commands() as names:
        x[::-1][xp.asarray(indices)] = values
    for index, row in zip(indices, b, strict=True):
        a[::-1][index] = row
    check(x, a)
    assert any(name.startswith("scatter_fetch") for name in names) == is_dense


@pytest.mark.parametrize("code", ["int(x[i])", "x[:i].size"], ids=["elements", "slices"])
def test_many_different_reads_cost_no_other_call_its_plan(code):
    (a, x), (_, y) = pair(10_000), pair((4, 5))
    read = eval(f"lambda x, i: {code}")

    def others():
        y + y, y.sum(axis=0)

    others(), read(x, 0)
    usual = python_calls(others)
    with builds() as built:
        assert [read(x, i) for i in range(x.size)] == [read(a, i) for i in range(a.size)]
    assert python_calls(others) == usual and not built


@pytest.mark.parametrize("index", [5, -6, [0, 5], [-6], np.array([2**63], np.uint64), 2**70])
def test_an_index_out_of_range_changes_nothing(index):
    a, x = pair((5, 2))
    with pytest.raises(IndexError, match="out of range for axis 0"):
        x[index]
    with pytest.raises(IndexError, match="out of range for axis 0"):
        x[index] = 1
    check(x, a)


def test_views_share_memory():
    a, x = pair((4, 6))
    for module, each in ((np, a), (xp, x)):
        module.reshape(each, (2, 12))[1, ::5] = -1
        module.flip(each.T, axis=0)[0] = -2
        module.expand_dims(each, axis=0)[0, 0, 0] = -3
    check(x, a)


REARRANGED = [
    "broadcast_arrays(x[:, :1], x[0])",
    "broadcast_to(x, (2, 2, 3, 4))",
    "concat([x, x[:, :1]], axis=1)",
    "concat([x, x[0]], axis=None)",
    "diff(x, axis=1, n=2, prepend=x[:, :1])",
    "flip(x, axis=(0, 2))",
    "meshgrid(x[0, 0], x[0, :, 0], x[:, 0, 0])",
    "moveaxis(x, (0, 1), (-1, 0))",
    "nonzero(x % 2)",
    "repeat(x, 2, axis=1)",
    "repeat(x, abs(x[0, :, 0]) % 3, axis=1)",
    "reshape(x.mT, (-1, 6))",
    "roll(x, (1, -5), axis=(0, 2))",
    "roll(x, 5)",
    "squeeze(x[:1], axis=0)",
    "stack([x, x], axis=-2)",
    "take(x, x[0, 0] % 3, axis=1)",
    "take_along_axis(x, x % 4, axis=2)",
    "tile(x, (2, 1, 1, 2))",
    "tril(x, k=-1)",
    "triu(x, k=2**40)",
    "unstack(x, axis=1)",
]
CREATED = [
    "arange(5)",
    "arange(10, -3, -4, dtype='int32')",
    "arange(0.5, 3, 0.25)",
    "asarray([[1, 2.5]])",
    "asarray(3)",
    "eye(3, 4, k=1, dtype='int32')",
    "eye(2, k=-2**70, dtype='int32')",
    "full([2, 3], 2j)",
    "full_like(x, 9)",
    "linspace(-1, 2, 13)",
    "linspace(0, 1, 4, endpoint=False)",
    "ones((2, 0))",
    "ones_like(x.mT)",
    "zeros(3, dtype=bool)",
]


@pytest.mark.skipif(np.__version__ < "2.1", reason="compares with NumPy 2")
@pytest.mark.parametrize("call", REARRANGED + CREATED)
def test_as_in_numpy(call):
    a, x = pair((2, 3, 4))
    check(eval(f"xp.{call}", {"xp": xp, "x": x}), eval(f"np.{call}", {"np": np, "x": a}))


@pytest.mark.parametrize(
    "code",
    [
        "x = lib.take_along_axis(x, indices, 0)",
        "x = lib.compress(indices > 0, x)",
        "lib.put_along_axis(x, indices, values, 0)",
        "lib.copyto(x, values)",
        "lib.copyto(x, values, where=x > 0)",
    ],
)
def test_indices_and_assigned_values_can_stay_on_the_host(code):
    host = {"indices": np.array([2, 0, 1]), "values": np.array([7, 8, 9])}
    a, x = pair(3)
    expected, got = {"lib": np, "x": a, **host}, {"lib": xp, "x": x, **host}
    exec(code, expected)
    exec(code, got)
    check(got["x"], expected["x"])
