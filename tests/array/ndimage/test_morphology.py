"""Binary and grey morphology, against SciPy."""

import numpy as np
import pytest
from array_helpers import change_limits, check

import clwrap.array as xp
from clwrap.array import ndimage

scipy_ndimage = pytest.importorskip("scipy.ndimage")

BINARY = ["binary_erosion", "binary_dilation", "binary_opening", "binary_closing"]
GREY = ["grey_erosion", "grey_dilation", "grey_opening", "grey_closing"]
GREY += ["white_tophat", "black_tophat", "morphological_gradient", "morphological_laplace"]


def compare(name, x, *args, **kwargs):
    expected = getattr(scipy_ndimage, name)(x, *args, **kwargs)
    if kwargs.get("mask") is not None:
        kwargs["mask"] = xp.asarray(kwargs["mask"])
    got = getattr(ndimage, name)(xp.asarray(x), *args, **kwargs)
    check(got, expected, message=f"{name} of {x.shape} {x.dtype} {args} {kwargs}")


def origins_for(shape, rng):
    return [int(rng.integers(-(n // 2), (n + 1) // 2)) for n in shape]


def test_an_opening_matches_scipy():
    compare("binary_opening", np.random.default_rng(0).random((20, 30)) < 0.8)


def test_structures_match_scipy():
    for rank in range(-1, 5):
        for connectivity in range(6):
            got = ndimage.generate_binary_structure(rank, connectivity)
            expected = scipy_ndimage.generate_binary_structure(rank, connectivity)
            np.testing.assert_array_equal(got, expected, strict=True)


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(70,), (19, 33), (6, 7, 18)])
def test_binary_operations_with_any_arguments(shape, either_style, queue):
    change_limits(queue, compute_units=1)  # so that a CPU follows the frontier for a few steps too
    rng = np.random.default_rng(0)
    for name in BINARY * 25:
        structure = rng.random(rng.integers(1, 5, len(shape))) < 0.5
        origin, iterations = origins_for(structure.shape, rng), rng.choice([1, 2, 6, 40, 0, -1])
        if iterations < 1:  # without the centre, it may never end
            structure[tuple(np.array(structure.shape) // 2 + origin)] = True
        compare(
            name,
            rng.random(shape) < rng.choice([0.01, 0.5, 0.99]),
            structure,
            iterations,
            mask=rng.random(shape) < 0.8 if rng.random() < 0.5 else None,
            border_value=rng.integers(2),
            origin=origin,
            brute_force=rng.random() < 0.2,
        )


@pytest.mark.slow
@pytest.mark.parametrize("density", [0.003, 0.5, 0.997])
def test_a_large_structure_whose_result_is_often_decided_early(density, either_style):
    x = np.random.default_rng(5).random((50, 70)) < density
    disk = np.hypot(*np.ogrid[-6:7, -6:7]) < 6
    compare("binary_erosion", x, disk, border_value=1)
    compare("binary_dilation", x, disk)


@pytest.mark.slow
def test_propagation_follows_a_winding_path(either_style):
    mask = np.ones((21, 30), bool)
    mask[1::4, :-1] = mask[3::4, 1:] = False
    seeds = np.zeros_like(mask)
    seeds[0, 0] = True
    compare("binary_propagation", seeds, mask=mask)
    compare("binary_dilation", seeds, iterations=100, mask=mask)
    check(ndimage.binary_dilation(xp.asarray(seeds), None, 10**30, xp.asarray(mask)), mask)


@pytest.mark.slow
def test_a_cycle_raises_where_scipy_would_hang():
    x = xp.asarray([False, True, False, False, False])
    with pytest.raises(RuntimeError, match="cycle"):
        ndimage.binary_dilation(x, [1, 0, 1], iterations=0)
    compare("binary_dilation", x.read(), [1, 0, 1], 71)
    compare("binary_dilation", x.read(), [1, 0, 0], 0)


@pytest.mark.slow
def test_binary_inputs_and_outputs():
    rng = np.random.default_rng(1)
    a = rng.choice(np.array([0, 0.25, -3, 256, np.nan], "float32"), (5, 8, 9))
    compare("binary_erosion", a, mask=a[::-1])
    compare("binary_closing", a, np.ones((2, 3)), origin=(0, 1), axes=(0, 2))
    compare("binary_dilation", a[:0], iterations=-1)
    compare("binary_dilation", a[0, 0, 0, ...], iterations=-1)
    compare("binary_hit_or_miss", a[0])
    compare("binary_hit_or_miss", a, [1, 1], [0, 0, 1], origin1=-1, origin2=0, axes=1)
    x = xp.asarray(a)
    assert ndimage.binary_erosion(x, output="uint8").dtype == np.uint8
    assert ndimage.binary_opening(x.T, xp.ones((2, 2, 1)), output=x.T).dtype == np.float32
    check(x.T, scipy_ndimage.binary_opening(a.T, np.ones((2, 2, 1))).astype("float32"))


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_grey_operations_with_any_window(dtype, either_style):
    rng = np.random.default_rng(2)
    x = rng.integers(20, 200, (18, 35)).astype(dtype)
    for name in GREY * 3:
        shape = tuple(rng.integers(1, 6, 2).tolist())
        footprint, heights = rng.random(shape) < 0.6, rng.integers(-5, 6, shape)
        footprint[0, 0] = True
        more = {"origin": origins_for(shape, rng), "mode": rng.choice(["reflect", "constant"])}
        compare(name, x, shape, cval=50, **more)
        compare(name, x, footprint=footprint, cval=50, **more)
        compare(name, x, structure=heights, cval=50, **more)
        compare(name, x, footprint=footprint, structure=heights, cval=50, **more)
        compare(name, x, 4, axes=0)


@pytest.mark.slow
@pytest.mark.parametrize("name", GREY)
def test_a_grey_operation_can_overwrite_its_input(name):
    a = np.random.default_rng(3).integers(0, 99, (9, 20)).astype("float32")
    x = xp.asarray(a)
    assert getattr(ndimage, name)(x, 3, output=x) is x
    check(x, getattr(scipy_ndimage, name)(a, 3))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["white_tophat", "black_tophat"])
def test_top_hats_of_bools(name):
    compare(name, np.random.default_rng(4).random((9, 20)) < 0.5, 2)


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (ValueError, lambda x: ndimage.grey_opening(x)),
        (ValueError, lambda x: ndimage.grey_erosion(x, footprint=np.zeros((3, 3)))),
        (ValueError, lambda x: ndimage.grey_erosion(x, structure=[[0, -np.inf]])),
        (ValueError, lambda x: ndimage.binary_erosion(x, origin=2)),
        (ValueError, lambda x: ndimage.generate_binary_structure(10**9, 1)),
        (RuntimeError, lambda x: ndimage.grey_dilation(x, structure=[1, 2])),
        (RuntimeError, lambda x: ndimage.binary_dilation(x, [1, 1])),
        (RuntimeError, lambda x: ndimage.binary_erosion(x, np.ones((0, 3)))),
        (RuntimeError, lambda x: ndimage.binary_erosion(x, mask=x[1:])),
        (TypeError, lambda x: ndimage.binary_erosion(x, iterations=1.5)),
        (TypeError, lambda x: ndimage.binary_erosion(x, mask=x.read())),
        (TypeError, lambda x: ndimage.binary_erosion(xp.empty(3, dtype=xp.complex64))),
    ],
)
def test_a_mistake_raises(error, call):
    with pytest.raises(error):
        call(xp.asarray(np.ones((4, 4), bool)))
