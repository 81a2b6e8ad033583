"""Dask's arrays with chunks on the device, against the same calls with NumPy's chunks."""

import importlib.metadata

import numpy as np
import pytest
from array_helpers import need, numbers, on_device

import clwrap as cl
import clwrap.array as xp
from clwrap.array._core.stream import stream_of

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")

# `a` is a Dask array, `gaps` one with NaNs if it can have any, and `x` the bare array of `a`.
COMMON = """
    a * a + 1, a + x, x - a, a < x, np.add(x, a), np.where(x > 0, a, 0)
    a.sum(), a.max(0), a.argmax(1), a.cumsum(0)
    a @ a.T, x @ a.T, da.tensordot(a, a, (0, 0)), da.einsum("ij,kj->ik", a, a)
    a.map_overlap(smooth, depth=1, boundary="reflect"), a.map_blocks(lambda chunk: chunk + 1)
    a.rechunk((5, 2)), da.concatenate([a, x], 1), da.stack([a, a]), a[1:9:2, ::-1], a[3, 2]
"""
COMMON_FRACTIONS = """
    a.mean(0), a.std(), a.var(1, ddof=1), da.nanmean(gaps, 0)
"""
RARE = """
    a.min(), a.argmin(split_every=2), a.any(0), a.prod(1), da.count_nonzero(a), a.topk(2)
    da.nansum(gaps), da.nanmax(gaps, 0), da.nanargmax(gaps, 0), da.nancumsum(gaps, 0)
    [a.map_overlap(smooth, depth=1, boundary=b) for b in ("periodic", "nearest", "none", 2)]
    a[[5, 1, 7]], a[a.argmax(0)], a.vindex[[1, 7], [0, 5]], a[a[:, 0] > 0], a[:0]
    da.pad(a, 1), da.zeros_like(a) + a, da.roll(a, 2, 0), da.dot(a.T, a), np.concatenate([a, x])
"""
RARE_FRACTIONS = """
    a.mean(), a.mean((0, -1), keepdims=True), a.mean(()), a.sum().mean(), a - a.mean(0)
    a.var(split_every=2), da.nanstd(gaps), da.nanvar(gaps, 1), da.median(a, 0), np.sin(a)
"""


def lines(*texts):
    return [line.strip() for text in texts for line in text.strip().splitlines()]


def smooth(chunk):
    return chunk + np.roll(chunk, 1, 0)


def results(code, dtype, upload):
    data = numbers((12, 6), dtype, most=5)
    gaps = data.copy()
    if gaps.dtype.kind == "f":
        gaps[[1, 4, 7], [0, 2, 3]] = np.nan
    a, gaps = (da.from_array(upload(each), (4, 3)) for each in (data, gaps))
    return eval(code, {**globals(), "a": a, "gaps": gaps, "x": upload(data)})


def check(lazy, expected, queue):
    for got, wanted in zip(dask.compute(*lazy), dask.compute(*expected), strict=True):
        assert isinstance(got, xp.Array) and got.device is queue
        assert (got.shape, got.dtype) == (wanted.shape, on_device(wanted.dtype))
        np.testing.assert_allclose(got.read(), wanted, rtol=1e-5, atol=1e-5)
    assert all(isinstance(each._meta, xp.Array) for each in lazy)


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("code", "dtype"),
    [
        *((code, "float32") for code in lines(COMMON, COMMON_FRACTIONS)),
        *(slow(code, "float32") for code in lines(RARE, RARE_FRACTIONS)),
        *(slow(code, "int32") for code in lines(COMMON, COMMON_FRACTIONS)),
        *(slow(code, "float64") for code in lines(COMMON_FRACTIONS)),
    ],
)
def test_a_call_gives_what_it_does_with_numpys_chunks(code, dtype, queue):
    if dtype != "float32" and code in lines(COMMON_FRACTIONS):
        need("float64")  # Dask asks for it by name
    check(results(code, dtype, xp.asarray), results(code, dtype, np.asarray), queue)


def test_chunks_stay_on_their_queue_when_it_is_not_the_default(context):
    data, other = numbers((12, 6), "float32"), cl.CommandQueue(context)

    def calls(a):
        return a.mean(0), a.std(), a @ a.T, da.ones_like(a) + a, a.rechunk(5), a.argmax(0)

    on_other = da.from_array(xp.asarray(data, device=other), (4, 3))
    check(calls(on_other), calls(da.from_array(data, (4, 3))), other)


def test_the_back_end_makes_chunks_on_the_default_device_of_that_moment(context):
    def made():
        filled = da.ones((5, 4), chunks=2), da.zeros(5, dtype="int32"), da.full(5, 2.5, chunks=2)
        ranges = da.arange(10, chunks=3), da.arange(1, 2, 0.25, chunks=3), da.empty(5)[:0]
        return *filled, *ranges, da.eye(3, chunks=2, dtype="float32").to_backend()

    other = cl.CommandQueue(context)
    with xp.default_device(other), dask.config.set({"array.backend": "clwrap"}):
        lazy = made()
    check(lazy, made(), other)


def test_to_backend_goes_both_ways():
    data = numbers(10, "float32")
    there = da.from_array(data, 4).to_backend("clwrap")
    assert isinstance(there.compute(), xp.Array) and there.to_backend("clwrap") is there
    back = there.to_backend("numpy")
    assert isinstance(back._meta, np.ndarray)
    np.testing.assert_array_equal(back.compute(), data, strict=True)


# A RandomState draws on its thread's default device, which not every Dask passes to its threads.
@pytest.mark.parametrize(
    ("kind", "scheduler"), [("default_rng", "threads"), ("RandomState", "sync")]
)
def test_a_seed_gives_each_chunk_its_own_numbers(kind, scheduler, queue):
    def draw(seed):
        with dask.config.set({"array.backend": "clwrap", "scheduler": scheduler}):
            x = getattr(da.random, kind)(seed).normal(3, 2, (4, 1000), chunks=(1, 1000)).compute()
        assert x.device is queue
        return x.read()

    values = draw(1)
    assert abs(values.mean() - 3) < 0.2 and abs(values.std() - 2) < 0.2
    assert len(set(values[:, 0])) == 4
    assert (values == draw(1)).all() and not (values == draw(2)).any()


@pytest.mark.slow
def test_a_generator_chooses_and_permutes():
    with dask.config.set({"array.backend": "clwrap"}):
        rng = da.random.default_rng(0)
        chosen, order = rng.choice(3, 40, p=[0.5, 0, 0.5], chunks=20), rng.permutation(20)
    assert set(chosen.compute().read()) == {0, 2}
    order = order.compute().read().tolist()
    assert order != sorted(order) == list(range(20))


def test_wrapping_an_array_downloads_nothing_and_sees_its_changes(monkeypatch):
    x = xp.zeros(8, xp.float32)
    with monkeypatch.context() as patch:
        pickled = []
        patch.setattr(xp.Array, "__reduce_ex__", lambda *args: pickled.append(args))
        before = da.from_array(x, 4)
        x += 1
        after = da.from_array(x, 4)
    assert not pickled
    assert (after - before).compute().tolist() == [1] * 8


@pytest.mark.slow
def test_memory_is_bounded_by_the_chunks_in_use(queue):
    with dask.config.set({"array.backend": "clwrap"}):
        x = da.random.default_rng(0).random((128, 1 << 18), "float32", chunks=(1, -1))
    assert abs(float((x * x).mean().compute(num_workers=2)) - 1 / 3) < 0.001
    assert stream_of(queue).pool.nbytes < x.nbytes / 8


@pytest.mark.parametrize(
    "order",
    [
        "clwrap.array, dask.array",
        slow("dask.array, clwrap.array"),
        slow("dask.array, _clwrap_dask.random, clwrap"),  # as a worker's first task may
        slow("_clwrap_dask.backend, dask.array, clwrap"),
    ],
)
def test_the_order_of_imports_does_not_matter(order, run_python):
    run_python(f"""
        import {order}
        assert dask.array.chunk_types.is_valid_chunk_type(clwrap.array.Array)
        assert dask.array.__spec__.loader is dask.array.__loader__
        assert not type(dask.array.__loader__).__module__.startswith("clwrap")
    """)


@pytest.mark.slow
def test_neither_library_imports_the_other(run_python):
    run_python("""
        import sys, clwrap.array
        assert not {"dask", "xarray", "_clwrap_dask"} & set(sys.modules)
    """)
    run_python("""
        import sys, dask.array, dask.sizeof, _clwrap_dask
        _clwrap_dask.register_sizeof(dask.sizeof.sizeof)
        assert dask.array.ones(4).sum().compute() == 4 and dask.sizeof.sizeof([1]) > 0
        assert "clwrap" not in sys.modules
    """)


@pytest.mark.slow
def test_dask_finds_the_entry_points(run_python):
    if "clwrap" not in importlib.metadata.entry_points(group="dask.array.backends").names:
        pytest.skip("clwrap's installed metadata has no entry points for Dask")
    run_python("""
        import dask.array as da
        from dask import config, sizeof

        config.set({"array.backend": "clwrap"})
        ones = da.ones((500, 500), dtype="float32").blocks[0].persist()
        (broadcast,) = ones.dask.values()
        assert type(broadcast).__module__ == "clwrap.array"
        assert (sizeof.sizeof(broadcast), sizeof.sizeof(broadcast.copy())) == (4, 10**6)
    """)


CLUSTER = """
import numpy as np, dask.array as da
from dask import config, distributed
import clwrap as cl, clwrap.array as xp

def worker(query):
    options = {"nthreads": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    return {"cls": distributed.Nanny, "options": {**options, "env": {"CLWRAP_DEVICE": query}}}

scheduler = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
cluster = distributed.SpecCluster(
    {str(i): worker(query) for i, query in enumerate(QUERIES)},
    {"cls": distributed.Scheduler, "options": scheduler},
)
with cluster, distributed.Client(cluster) as client:
    client.wait_for_workers(2)
    data = np.random.default_rng(0).integers(-5, 5, (12, 6)).astype(np.float32)

    def calls(a):
        rolled = a.map_overlap(lambda c: np.roll(c, 1, 0), depth=1, boundary="periodic")
        return a.mean(0), a.std(), a @ a.T, rolled, a.rechunk((5, 6))

    # The workers have heard of clwrap from nothing but the tasks.
    a = da.from_array(data, (6, 3)).map_blocks(xp.asarray)
    expected = da.compute(*calls(da.from_array(data, (6, 3))), scheduler="sync")
    for got, wanted in zip(da.compute(*calls(a)), expected, strict=True):
        np.testing.assert_allclose(got.read(), wanted, rtol=1e-5, atol=1e-5)

    # Each half is held by one worker, so their sum has to cross from one device to the other.
    with config.set({"array.backend": "clwrap"}):
        halves = da.ones(8, dtype="float32"), da.random.default_rng(0).random(8, "float32")
    wanted = 1 + halves[1].compute(scheduler="sync").read()
    halves = [client.persist(half, workers=[str(i)]) for i, half in enumerate(halves)]
    for i, half in enumerate(halves):
        (chunk,) = distributed.futures_of(half)
        name = client.submit(lambda x: x.device.device.name, chunk, workers=[str(i)]).result()
        assert name == cl.select_device(QUERIES[i]).name, name
    np.testing.assert_allclose((halves[0] + halves[1]).compute().read(), wanted)
"""


@pytest.mark.slow
def test_a_cluster_has_a_device_for_each_worker(run_python, device, device_query):
    pytest.importorskip("distributed")
    others = [each for each in cl.devices() if each.name != device.name]
    queries = [device_query, others[0].name if others else device_query]
    run_python(f"QUERIES = {queries!r}\n{CLUSTER}", timeout=170)


def test_our_functions_take_a_dask_array():
    d = da.from_array(xp.asarray([1, 4, 16], xp.float32), chunks=2)
    assert xp.sum(xp.sqrt(d)).compute().item() == 7
