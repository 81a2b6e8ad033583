"""What the Fourier transforms take and give. test_fft_accuracy.py sweeps their lengths."""

import inspect
import pickle
import weakref

import numpy as np
import pytest
from array_helpers import DTYPES, change_limits, check, need, on_device, pair, shapes, views
from fourier_helpers import check_transform, in_doubles, noise, relative_error
from hypothesis import given
from hypothesis import strategies as st

import clwrap as cl
import clwrap.array as xp
from clwrap.array._algorithms.fft import passes
from clwrap.array._planning import caches

ONE_AXIS = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
MANY_AXES = [f"{name}{ending}" for name in ONE_AXIS[:4] for ending in "2n"]
NORMS = [None, "backward", "ortho", "forward"]

needs_numpy_2 = pytest.mark.skipif(np.__version__ < "2", reason="needs NumPy 2")


def input_dtype(name):
    return "float32" if name.startswith(("rfft", "ihfft")) else "complex64"


@needs_numpy_2
def test_the_functions_have_numpys_parameters():
    assert sorted(xp.fft.__all__) == sorted(np.fft.__all__)
    for name in xp.fft.__all__:
        ours, theirs = (inspect.signature(getattr(x.fft, name)).parameters for x in (xp, np))
        described = [(x.name, x.kind, x.default) for x in ours.values() if x.name != "dtype"]
        assert described == [(x.name, x.kind, x.default) for x in theirs.values()]
        assert pickle.loads(pickle.dumps(getattr(xp.fft, name))) is getattr(xp.fft, name)


def test_both_directions_with_each_norm(either_style):
    for name in ("fft", "ifft"):
        for norm in NORMS:
            assert check_transform(name, noise((3, 20)), norm=norm).dtype == xp.complex64


def test_real_transforms():
    for name in ONE_AXIS[2:]:
        check_transform(name, noise((3, 12), input_dtype(name)), n=12, norm="forward")


def test_a_prime_length():
    check_transform("fft", noise(37))


def test_numpys_functions_call_ours_and_host_arrays_are_refused():
    data = noise((3, 20))
    check(np.fft.ifft(xp.asarray(data)), xp.fft.ifft(xp.asarray(data)).read())
    with pytest.raises(TypeError, match=r"xp\.asarray"):
        xp.fft.fft(data)


@pytest.mark.filterwarnings("ignore:the trace counts")
def test_out_is_written_directly_and_may_be_the_input():
    data = noise((3, 20))
    x, out = xp.asarray(data), xp.empty((3, 20), dtype=xp.complex64)
    expected = xp.fft.fft(x).read()
    for target in (out, x):
        with cl.trace() as trace:
            assert xp.fft.fft(x, out=target) is target
        assert len(trace.commands) == 1
        check(target, expected)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: xp.fft.fft(x, 0), ValueError, "at least 1 point, got 0 for axis 1"),
        (lambda x: xp.fft.fft(x[:, :0]), ValueError, "at least 1 point"),
        (lambda x: xp.fft.fft(x, axis=2), np.exceptions.AxisError, "axis 2"),
        (lambda x: xp.fft.fft(x, norm="unitary"), ValueError, "got 'unitary'"),
        (lambda x: xp.fft.rfftn(x), TypeError, "of real numbers, got complex64"),
        (lambda x: xp.fft.fftn(x, [2], [0, 1]), ValueError, "1 lengths, but there are 2 axes"),
        (lambda x: xp.fft.fft(x, out=x.T), ValueError, r"has shape \(2, 4\)"),
        (lambda x: xp.fft.fft(x, out=x.real), TypeError, "complex64"),
        (lambda x: xp.fft.fft(x, out=np.empty((2, 4), "F")), TypeError, "out= takes arrays"),
        (lambda x: xp.fft.fft(x, 10**15 + 37), (MemoryError, ValueError), "bytes|iB"),
        (lambda x: xp.fft.fftfreq(4, dtype=xp.int32), TypeError, "real floats"),
    ],
)
def test_mistakes_are_refused(call, error, message):
    with pytest.raises(error, match=message):
        call(xp.empty((2, 4), dtype=xp.complex64))


@pytest.mark.slow
def test_any_out(context):
    data = noise((4, 20))
    expected = xp.fft.fft(xp.asarray(data[:3])).read()
    x = xp.asarray(data)
    check(xp.fft.fft(x[:3], out=x[1:]), expected)
    wide = xp.zeros((20, 6), dtype=complex)
    xp.fft.fft(xp.asarray(data[:3]), out=wide.T[::2])
    check(wide[:, ::2].T, expected.astype(complex))
    assert not xp.any(wide[:, 1::2])
    reals = xp.zeros(39, dtype=xp.float32)  # its pairs are not aligned
    xp.fft.irfft(x[0], out=reals[1:])
    check(reals, np.append(np.float32(0), xp.fft.irfft(x[0]).read()))
    with pytest.raises(ValueError, match="read-only"):
        xp.fft.fft(x, out=xp.broadcast_to(x[0], x.shape))
    with cl.CommandQueue(context) as other, pytest.raises(ValueError, match="two queues"):
        xp.fft.fft(x, out=xp.empty_like(x, device=other))


@pytest.mark.slow
def test_a_transform_in_place_keeps_the_elements_taken_before():
    data, x = pair(20, "complex64")
    first = x[0]
    xp.fft.fft(x, out=x)
    check(first, data[0])


@pytest.mark.slow
@needs_numpy_2
@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_gives_numpys_dtype(dtype):
    need(dtype)
    data, x = pair((2, 4), dtype, most=9)
    for name in ONE_AXIS + MANY_AXES:
        if data.dtype.kind != "c" or input_dtype(name) == "complex64":
            got, expected = getattr(xp.fft, name)(x), getattr(np.fft, name)(data)
            assert got.dtype == on_device(expected.dtype), name
            exact = getattr(np.fft, name)(in_doubles(data))
            assert relative_error(got, exact) < 4 * np.finfo(got.dtype).eps, name


@pytest.mark.slow
@pytest.mark.parametrize("name", ONE_AXIS)
@given(st.data())
def test_any_view_axis_and_length(either_style, name, drawn):
    shape = drawn.draw(shapes(min_dims=1, least=2))
    data, x = drawn.draw(views(shape, input_dtype(name)))
    axis = drawn.draw(st.integers(-len(shape), len(shape) - 1))
    n = drawn.draw(st.sampled_from([None, 1, 2, 3, 8, 37, 74]))
    check_transform(name, data, x, n=n, axis=axis, norm=drawn.draw(st.sampled_from(NORMS)))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("name", MANY_AXES)
def test_several_axes(name):
    data = noise((4, 3, 6), input_dtype(name))
    for options in [
        {},
        {"axes": (2, 0), "norm": "ortho"},
        {"s": (5, 3)},
        {"s": (2, 8, 4), "axes": (1, 2, 0), "norm": "forward"},
        {"axes": [0, 0]},
    ]:
        check_transform(name, data, **options)
    function, x = getattr(xp.fft, name), xp.asarray(data)
    check(function(x, (-1, 4), (0, 1)), function(x, (4, 4), (0, 1)).read())


@pytest.mark.slow
def test_no_axes_and_no_elements():
    data, x = pair((2, 3))
    check(xp.fft.fftn(x, axes=()), data)
    empty = xp.empty((0, 4), dtype=xp.float32)
    check(xp.fft.rfft(empty), np.empty((0, 3), np.complex64))
    check(xp.fft.fft(empty, 2, axis=0), np.zeros((2, 4), np.complex64))
    assert xp.fft.fft(empty, 10**12 + 39).shape == (0, 10**12 + 39)


@pytest.mark.slow
def test_lists_broadcasts_and_windows(either_style):
    check(xp.fft.fft([1, 2, 3, 4]) + 0, np.array([10, -2 + 2j, -2, -2 - 2j]))
    data = noise(100, "float32")
    x = xp.asarray(data)
    check_transform("rfft2", np.broadcast_to(data, (6, 100)), xp.broadcast_to(x, (6, 100)))
    windows = np.lib.stride_tricks.sliding_window_view  # which calls ours for x
    check_transform("rfft", windows(data, 32)[1::3], windows(x, 32)[1::3])


@pytest.mark.slow
@pytest.mark.parametrize("n", [8, 9, 74, 37])
def test_a_nan_stays_in_its_row_and_ignored_parts_are_ignored(either_style, n):
    data = noise((11, n // 2 + 1))
    expected = np.fft.irfft(in_doubles(data), n)
    data.imag[:, [0, -1] if n % 2 == 0 else 0] = np.nan
    data[3, 1] = np.nan
    got = xp.fft.irfft(xp.asarray(data), n).read()
    assert np.isnan(got[3]).all()
    np.testing.assert_allclose(np.delete(got, 3, 0), np.delete(expected, 3, 0), atol=1e-6)


@pytest.mark.slow
def test_a_real_transform_overflows_only_if_its_result_does():
    pulse = xp.asarray([2e38, 0, 0, 0], dtype=xp.float32)
    np.testing.assert_array_equal(xp.fft.rfft(pulse).read(), np.full(3, 2e38, np.complex64))


@pytest.mark.slow
def test_inside_fuse():
    def smooth(x):
        spectrum = xp.fft.rfft(2 * x + 1) * xp.exp(-xp.fft.rfftfreq(12, dtype=x.dtype))
        doubled = x + x  # which must not see the write
        xp.fft.irfft(spectrum, out=x)
        return xp.fft.fftshift(x) + doubled

    x, y = (xp.asarray(noise((3, 12), "float32")) for _ in range(2))
    assert relative_error(xp.fuse(smooth)(x), smooth(y).read()) < 1e-6
    assert relative_error(x, y.read()) < 1e-6


@pytest.mark.slow
def test_frequencies(context):
    for name in ("fftfreq", "rfftfreq"):
        ours, theirs = getattr(xp.fft, name), getattr(np.fft, name)
        for n in (1, 2, 7, 8):
            check(ours(n, 0.1), theirs(n, 0.1), ulps=1)
        check(ours(7, dtype=xp.float32), theirs(7).astype(np.float32), ulps=1)
        with cl.CommandQueue(context) as other:
            assert ours(4, device=other).device is other
            check(ours(4, xp.asarray(0.5, device=other)), theirs(4, 0.5))


@pytest.mark.slow
@pytest.mark.parametrize("axes", [None, 1, (0, -1), [2, 2], ()])
def test_shifts(axes):
    data, x = pair((3, 4, 5, 2))
    for name in ("fftshift", "ifftshift"):
        expected = data if axes == () else getattr(np.fft, name)(data, axes)
        check(shifted := getattr(xp.fft, name)(x, axes), expected)
        assert not xp.shares_memory(shifted, x)


@pytest.mark.slow
def test_tables_are_kept_within_a_limit_in_bytes(device, monkeypatch):
    monkeypatch.setattr(caches, "_MOST_TABLE_BYTES", 200_000)
    with cl.Context(device) as context, xp.default_device(cl.CommandQueue(context)):
        kept = context._helper(caches._TableCache)._buffers
        for n in [1009, 1013, 1019, 1021, 1009] * 2 + list(range(1001, 1024, 2)):
            check_transform("fft", noise(n))
            assert 0 < sum(table.nbytes for table in kept.values()) <= 200_000
        before = list(kept.values())
        xp.fft.fft(xp.asarray(noise(n)))
        assert set(map(id, kept.values())) == set(map(id, before))


@pytest.mark.slow
@pytest.mark.parametrize("names_the_queue", [False, True])
def test_free_unused_memory_drops_the_tables(queue, names_the_queue):
    a = noise(1009)
    pending = xp.fft.fft(xp.asarray(a, device=queue))
    kept = queue.context._helper(caches._TableCache)._buffers
    tables = [weakref.ref(table) for table in kept.values()]
    xp.free_unused_memory(queue if names_the_queue else None)
    np.testing.assert_allclose(pending.read(), np.fft.fft(a), atol=1e-3)
    queue.finish()
    assert tables
    assert not any(table() for table in tables)
    check_transform("fft", a)


@pytest.mark.slow
@pytest.mark.parametrize(("group", "kibibytes"), [(1, 1), (32, 16), (256, 16)])
def test_a_small_gpu(queue, group, kibibytes):
    change_limits(queue, is_cpu=False, group=group, local_bytes=kibibytes * 1024)
    for shape in [(2, 4096), (2, 31 * 29), (2, 1009)]:
        check_transform("fft", noise(shape))
    check_transform("rfft2", noise((600, 2000), on_device("float64")))


@pytest.mark.slow
def test_the_indices_of_huge_arrays(either_style, monkeypatch):
    monkeypatch.setattr(passes, "NARROW_LIMIT", 0)
    check_transform("rfftn", noise((2, 3, 18000), "float32"))


SCIPY = """
import numpy as np, scipy.fft, scipy.signal
import clwrap.array as xp

data = np.random.default_rng(0).standard_normal((6, 50)).astype(np.float32)
names = "fft ifft rfft irfft hfft ihfft fft2 ifftn rfftn irfft2 hfftn ihfft2 fftshift".split()
for client in (
    *(getattr(scipy.fft, name) for name in names),
    lambda x: scipy.fft.fftn(x, s=(8, 30), norm="ortho"),
    lambda x: scipy.signal.fftconvolve(x, x[:3, :7], mode="same"),
    lambda x: scipy.signal.hilbert(x),
    lambda x: scipy.signal.resample(x, 75, axis=1),
    lambda x: scipy.signal.resample(x[0], 20, window="hann"),
):
    result = client(xp.asarray(data))
    np.testing.assert_allclose(result.read(), client(data), atol=1e-4)
np.testing.assert_allclose(scipy.fft.fftfreq(5, 2.0, xp=xp).read(), np.fft.fftfreq(5, 2.0), 1e-6)
"""


@pytest.mark.slow
def test_scipy_gives_its_numpy_results(run_python):
    pytest.importorskip("scipy", "1.17")
    run_python(SCIPY, timeout=170, env={"SCIPY_ARRAY_API": "1"})
