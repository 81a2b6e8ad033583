"""The array's dealings with the host, with devices and with mistakes."""

import copy
import pickle
import threading

import numpy as np
import pytest
from array_helpers import check, has_doubles, pair
from helpers import posix_only

import clwrap as cl
import clwrap.array as xp


def test_importing_clwrap_does_not_load_the_arrays(run_python):
    run_python("""
        import sys, clwrap as cl
        assert "clwrap.array" not in sys.modules
        assert cl.array.asarray([1]).device.device == cl.select_device()
    """)


def test_host_data_is_copied_at_once_and_without_waiting(context, queue, asynchronous):
    gate, data = cl.UserEvent(context), np.arange(100_000)
    queue.barrier(wait_for=gate)
    x = xp.asarray(data)
    data[:] = 0
    gate.complete()
    check(x, np.arange(100_000))


@pytest.mark.parametrize(
    "data",
    [
        np.arange(12, dtype=">i4").reshape(3, 4).T[::-1],
        np.uint8([0, 255, 2]).view(bool),
        bytearray(b"abc"),
        range(4),
    ],
    ids=["swapped", "bool", "bytes", "range"],
)
def test_any_host_data_uploads(data):
    assert xp.asarray(data).tolist() == np.asarray(data).tolist()


def test_numbers_and_habits():
    a, x = pair((2, 3))
    assert (len(x), x.nbytes, [row.tolist() for row in x]) == (2, 24, a.tolist())
    corner = x[1, 2]
    assert int(corner) == float(corner) == complex(corner) == corner.item() == a[1, 2]
    assert f"{corner:04d}" == f"{a[1, 2]:04d}"
    twin = copy.deepcopy(x)
    x[...] = 0
    check(twin.reshape(3, 2), a.reshape(3, 2))


def test_a_function_can_ask_for_its_arguments_library():
    a, x = pair(3)
    assert xp.get_array_module(a, 1) is np
    assert xp.get_array_module(a, x) is xp.get_array_module([x]) is xp


def test_assertions_compare_arrays_wherever_they_are():
    a, x = pair(3)
    xp.testing.assert_array_equal(x, a, strict=True)
    xp.testing.assert_allclose(a, desired=x + 1, atol=1)
    for name in xp.testing.__all__:
        with pytest.raises(AssertionError):
            getattr(xp.testing, name)(x + 2, x)


def test_printing_fetches_only_what_it_shows():
    a, x = pair(50)
    assert repr(x[:3]) == f"Array({np.array2string(a[:3], separator=', ')}, dtype=int32)"
    assert str(xp.broadcast_to(x, (10**12, 50))) == str(np.broadcast_to(a, (10**12, 50)))


@pytest.mark.skipif(np.__version__ < "2.1", reason="needs NumPy's device= for DLPack")
def test_dlpack_gives_a_host_copy_when_asked():
    a, x = pair((2, 3))
    np.testing.assert_array_equal(np.from_dlpack(x.T, device="cpu"), a.T)
    check(xp.from_dlpack(a), a)
    with pytest.raises(BufferError, match="read"):
        np.from_dlpack(x)


@pytest.mark.skipif(np.__version__ < "2.1", reason="needs NumPy's device= for DLPack")
def test_from_dlpack_asks_another_device_for_a_host_copy():
    a, x = pair((2, 3))

    class Foreign:
        __dlpack__, __dlpack_device__ = x.__dlpack__, x.__dlpack_device__

    check(xp.from_dlpack(Foreign()), a)


def test_shapes_and_shifts_can_be_arrays():
    a, x = pair(6)
    check(xp.reshape(x, np.array([2, -1])), a.reshape(2, 3))
    check(xp.roll(x, xp.asarray(2)), np.roll(a, 2))
    assert (np.shape(x), np.ndim(x)) == ((6,), 1)


@pytest.mark.parametrize("module", [xp, xp.special])
def test_functions_pickle(module):
    for function in filter(callable, map(vars(module).get, module.__all__)):
        assert pickle.loads(pickle.dumps(function)) is function


MISTAKES = {
    "np.asarray(x)": (TypeError, "read"),
    "np.ones((2, 3)) + x": (TypeError, "read"),
    "np.concatenate([x, np.ones((2, 3))])": (TypeError, "read"),
    "np.add(x, x, out=np.ones((2, 3)))": (TypeError, "read"),
    "np.unwrap(x)": (TypeError, "unwrap.*read"),
    "np.spacing(x)": (TypeError, "spacing.*read"),
    "xp.sum(np.ones(3))": (TypeError, "asarray"),
    "xp.unwrap": (AttributeError, "lacks NumPy's unwrap.*read"),
    "xp.RawKernel": (AttributeError, "lacks CuPy's RawKernel.*Program"),
    "xp.fft.config": (AttributeError, "lacks CuPy's config.*plan"),
    "xp.random.config": (AttributeError, "no attribute"),
    "xp.array(np.ones(3), copy=False)": (ValueError, "ndarray needs a copy.*copy=None"),
    "xp.array(x, 'int8', copy=False)": (ValueError, "dtype.*copy=None"),
    "x.tofile": (AttributeError, "lacks NumPy's tofile"),
    "xp.add.reduceat": (AttributeError, "lacks NumPy's reduceat"),
    "np.add.reduceat(x, [0])": (TypeError, "reduceat.*read"),
    "xp.no_such_name": (AttributeError, "no attribute"),
    "xp.pad(x, 1, 'mirror')": (ValueError, "supports the modes"),
    "xp.r_['1', x, x]": (ValueError, "concatenate"),
    "xp.r_[x, np.ones((2, 3))]": (TypeError, "asarray"),
    "x.T.shape = 6": (AttributeError, "use reshape"),
    "x[0, 0].shape = 1": (AttributeError, "use reshape"),
    "xp.pad(x, 2**40)": ((MemoryError, ValueError, OverflowError), "bytes"),
    "xp.shape([x, x[0]])": (ValueError, "one shape"),
    "xp.copyto(x, np.ones(3))": (TypeError, "float64"),
    "xp.copyto([0], x)": (TypeError, "copyto takes arrays"),
    "x.read(out=np.ones((2, 3)))": (TypeError, "int32"),
    "xp.full_like(x, xp.asarray(1j))": (TypeError, "imaginary"),
    "xp.random.default_rng().normal(1j)": (TypeError, "real"),
    "xp.concat([x], axis=0.0)": (TypeError, "integer"),
    "x + x.T": (ValueError, r"\(2, 3\).*\(3, 2\)"),
    "x @ x": (ValueError, r"\(2, 3\)"),
    "x += 0.5": (TypeError, "astype"),
    "x[0] += x": (ValueError, "shape"),
    "x[0] = x": (ValueError, "shape"),
    "x[0] = 2**40": (OverflowError, "int32"),
    "x[0, 0, 0]": (IndexError, "axes|indices"),
    "x[0.5]": (IndexError, "0.5"),
    "x[xp.ones(3, dtype=bool)] = 1": (IndexError, "mask"),
    "xp.broadcast_to(x, (2, 2, 3))[...] = 1": (ValueError, "read-only"),
    "bool(x)": (ValueError, "xp.any"),
    "float(x)": (TypeError, "0-d"),
    "x ** -1": (ValueError, "negative"),
    "x.reshape(4, -1)": (ValueError, "shape"),
    "xp.sum(x, axis=2)": (np.exceptions.AxisError, "axis 2"),
    "xp.sum(x, axis=(0, 0))": (ValueError, "twice|repeat"),
    "xp.zeros(-1)": (ValueError, "negative"),
    "xp.zeros(3, dtype='m8[s]')": (TypeError, "timedelta"),
    "xp.asarray(['a'])": (TypeError, "U1"),
    "xp.zeros(3, device='gpu')": (TypeError, "select_device"),
    "xp.zeros(2**50, dtype=xp.int8)": ((MemoryError, ValueError), "bytes"),
}


@pytest.mark.parametrize("statement", MISTAKES)
def test_a_mistake_raises_and_changes_nothing(statement):
    (a, x), (error, message) = pair((2, 3)), MISTAKES[statement]
    with pytest.raises(error, match=message):
        exec(statement, {"np": np, "xp": xp, "x": x})
    check(x, a)


def test_the_default_float_is_the_widest_that_the_device_has():
    assert xp.zeros(0).dtype == xp.asarray([0.5]).dtype == (xp.float32, xp.float64)[has_doubles()]
    if not has_doubles():
        with pytest.raises(cl.UnsupportedError, match="float32"):
            xp.zeros(3, dtype=xp.float64)


def test_arrays_move_between_queues_and_do_not_mix(context, device, queue):
    a, x = pair(5)
    for other in (cl.CommandQueue(context), device):
        y = x.to_device(other)
        assert y.device != queue and y.to_device(other) is y
        with pytest.raises(ValueError, match="to_device"):
            x - y
        with pytest.raises(ValueError, match="to_device"):
            x[...] = y
        check(y.to_device(queue), a)


def test_the_default_device_belongs_to_a_thread(context, queue):
    entered, checked = threading.Event(), threading.Event()

    def choose_another():
        with xp.default_device(cl.CommandQueue(context)):
            entered.set()
            checked.wait(10)

    threading.Thread(target=choose_another).start()
    assert entered.wait(10) and xp.empty(0).device == queue
    checked.set()


def test_a_closed_context_raises(device):
    with cl.Context(device) as context:
        x = xp.asarray(np.int32([1, 2]), device=cl.CommandQueue(context))
        x - x
    for use in (lambda: x - x, x.read, x.sum, lambda: xp.zeros_like(x), lambda: x[:0] - x[:0]):
        with pytest.raises(cl.ClosedError):
            use()
    assert "closed" in repr(x)


def test_threads_share_arrays(run_python):
    run_python("""
        import sys
        from concurrent.futures import ThreadPoolExecutor
        import clwrap.array as xp

        sys.setswitchinterval(1e-5)
        x = xp.arange(100)
        work = lambda n: int(xp.sum(x * n))
        both = lambda n: (work(n), xp.fuse(work)(n))
        with ThreadPoolExecutor(6) as threads:
            assert list(threads.map(both, range(300))) == [(4950 * n,) * 2 for n in range(300)]
    """)


@posix_only
def test_a_signal_handlers_exception_leaves_arrays_usable(run_python, asynchronous):
    run_python("""
        import random, signal
        import clwrap.array as xp

        class Alarm(Exception):
            pass

        def ring(*_):
            if is_armed:
                raise Alarm

        x = xp.arange(100)
        work = lambda: int(xp.sum(x[::-1] * 3))
        both = lambda: (work(), xp.fuse(work)())
        both()
        signal.signal(signal.SIGALRM, ring)
        random.seed(0)
        for _ in range(1500):
            try:
                is_armed = True
                signal.setitimer(signal.ITIMER_REAL, random.uniform(1e-6, 2e-4))
                both()
                is_armed = False
            except Alarm:
                is_armed = False
            assert type(x * 3) is xp.Array and both() == (14850, 14850)
    """)


def test_assert_equal_looks_into_containers():
    a, x = pair((2, 3))
    xp.testing.assert_equal({"all": x, "parts": (x[0], [x])}, {"all": a, "parts": (a[0], [a])})
    with pytest.raises(AssertionError):
        xp.testing.assert_equal({"parts": (x[0], x)}, {"parts": (a[0], a + 1)})
