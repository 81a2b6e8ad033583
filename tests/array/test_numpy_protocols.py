"""NumPy's own functions on the arrays, and the ways back to the host."""

import numpy as np
import pytest
from array_helpers import check, pair

import clwrap as cl
import clwrap.array as xp


def test_numpys_functions_run_on_the_device():
    a, x = pair((3, 4), "float32")

    def apply_all(x):
        windows = np.lib.stride_tricks.sliding_window_view(x, 2, axis=1)
        joined = np.concatenate([x, np.float32(2) * x], axis=1)
        return np.negative(x), np.add.reduce(x), np.sum(x, 1), np.where(x > 0), joined, windows

    check(apply_all(x), apply_all(a))
    assert np.negative(x, out=x) is x
    check(x, -a)


def test_every_name_that_numpy_dispatches_reaches_its_namesake():
    from clwrap.array._ndarray.numpy_dispatch import _namesake

    for name in set(xp.__all__) & set(np.__all__):
        theirs, ours = getattr(np, name), getattr(xp, name)
        if isinstance(theirs, np.ufunc | type(np.sum)) and ours is not theirs:
            assert _namesake(theirs) is getattr(xp, theirs.__name__), name


def test_scipys_special_functions_are_found():
    special = pytest.importorskip("scipy.special")
    a, x = pair(5, "float32", most=3)
    check(special.expit(x), special.expit(a), ulps=8)
    with pytest.raises(TypeError, match="read"):
        special.jv(1, x)


def test_like_and_lists_follow_the_arrays_queue(context):
    x = xp.arange(3, device=cl.CommandQueue(context))
    results = np.zeros(3, like=x), np.asarray([1], like=x), x + range(3), xp.append([1], x)
    assert [each.device for each in results] == [x.device] * 4
    assert xp.logspace(0, 1, 2, base=x[2]).device is x.device


def test_another_librarys_array_gets_its_turn():
    class Wrapper:
        def __array_ufunc__(self, *args, **kwargs):
            return "ufunc"

        def __array_function__(self, *args):
            return "function"

        def __radd__(self, other):
            return "operator"

    x, other = xp.arange(3), Wrapper()
    assert [np.add(x, other), np.dot(x, other), x + other] == ["ufunc", "function", "operator"]
    with pytest.raises(TypeError):
        x += other


def test_a_pandas_column_is_a_host_array():
    column, x = pytest.importorskip("pandas").Series([0, 1, 2]), xp.arange(3)
    for mix in (lambda: x == column, lambda: column == x, lambda: x + column, lambda: column + x):
        with pytest.raises(TypeError, match="read"):
            mix()


@pytest.mark.parametrize("shape", [(), (0, 2), (3, 4), (300, 41)], ids=str)
def test_the_ways_to_the_host(shape):
    a, x = pair(shape)
    out = np.empty(shape[::-1], a.dtype).T
    assert x.read(out=out) is out
    for got in (out, x.get(), x.get(order="F"), x.to_numpy(), xp.asnumpy(x), xp.asnumpy(a)):
        assert type(got) is np.ndarray
        np.testing.assert_array_equal(got, a, strict=True)
    assert x.get(order="F").flags.f_contiguous
    np.testing.assert_array_equal(xp.asnumpy([x, x], out=np.stack([out, out]) * 0), [a, a])


def test_files_are_numpys(tmp_path):
    a, x = pair((3, 4))
    xp.save(tmp_path / "one", x.T)
    np.testing.assert_array_equal(np.load(tmp_path / "one.npy"), a.T)
    check(xp.load(tmp_path / "one.npy", mmap_mode="r"), a.T)
    with pytest.raises(ValueError, match="mmap_mode"):
        xp.load(tmp_path / "one.npy", mmap_mode="r+")
    np.savez(tmp_path / "several", swapped=a.astype(">i4"), fortran=a.T)
    with xp.load(tmp_path / "several.npz") as arrays:
        assert arrays.files == ["swapped", "fortran"] and "other" not in arrays
        check([arrays["swapped"], arrays["fortran"]], [a, a.T])


def test_load_keeps_fortrans_order_and_leaves_text_and_objects_on_the_host(tmp_path):
    a, _ = pair((3, 4))
    np.savez(tmp_path / "several", fortran=a.T, names=["a", "b"], settings={"rate": 2})
    with xp.load(tmp_path / "several.npz", allow_pickle=True) as arrays:
        assert arrays["fortran"].flags.f_contiguous
        assert arrays["names"].tolist() == ["a", "b"]
        assert arrays["settings"].item() == {"rate": 2}


def test_another_byte_order_is_converted_or_refused():
    a = np.arange(4, dtype=">u2")
    x = xp.asarray(a, a.dtype)
    check(x, a.astype("u2"))
    for call in (x.view, x.astype, lambda dtype: xp.array([1], dtype)):
        with pytest.raises(TypeError, match="byte order"):
            call(">u2")


def test_flat_says_what_to_use_as_an_operand():
    with pytest.raises(TypeError, match="ravel"):
        xp.asarray(xp.ones(2).flat)
