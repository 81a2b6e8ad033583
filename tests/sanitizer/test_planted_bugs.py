"""Right kernels, into which seeded mistakes are planted. NumPy works out which elements they reach.

Each kernel takes its mistakes as arguments, so one build serves them all.
"""

import numpy as np
import pytest
from helpers import is_simulator

import clwrap as cl

STORES = {
    "copy": "Y = X",
    "scale": "Y *= 3",
    "add": "Y += X",
    "clamp": "Y = max(Y, (T)0)",
    "zero": "Y = 0",
}
GROUP = (1, 1)  # PoCL would build the kernel anew for each size that it chose
KERNEL = """
kernel void raw_NAME(global const T *x, global T *y, int2 read, int2 write) {
    int row = get_global_id(1), column = get_global_id(0);
#define X x[row * read.x + column + read.y]
#define Y y[row * write.x + column + write.y]
    STORE;
#undef X
#undef Y
}
kernel void checked_NAME(ARRAY1(const T, x), ARRAY1(T, y), int2 read, int2 write) {
    int row = get_global_id(1), column = get_global_id(0);
#define X AT1(x, row * read.x + column + read.y)
#define Y AT1(y, row * write.x + column + write.y)
    STORE;
#undef X
#undef Y
}
"""


def planted(rng, height, width):
    """A launch's size, and the stride and the shift of its reads and of its writes."""
    size, read, write = [width, height], [width, 0], [width, 0]
    indexing = (read, write)[rng.integers(2)]
    mistake = rng.choice(["none", "off by one", "wrong stride", "overshoot"])
    if mistake == "off by one":
        indexing[1] = int(rng.choice([-1, 1]))
    elif mistake == "wrong stride":
        indexing[0] = int(rng.choice([width + 1, 2 * width, max(width, height)]))
    elif mistake == "overshoot":
        size[1] = cl.round_up(height + 1, int(rng.choice([2, 16, 64])))
    return size, read, write


def goes_outside(size, indexing, count):
    indices = np.arange(size[1])[:, None] * indexing[0] + np.arange(size[0]) + indexing[1]
    return indices.min() < 0 or indices.max() >= count


def plant_bugs(queue, dtype, names, rounds):
    context, rng = queue.context, np.random.default_rng(list(dtype.encode()))
    kernels = "".join(KERNEL.replace("NAME", x).replace("STORE", STORES[x]) for x in names)
    source = "#include <clwrap/array.h>\n" + kernels
    kernels = cl.Program(context, source, defines={"T": np.dtype(dtype)}).kernels
    caught = 0
    for _ in range(rounds):
        name, (height, width) = rng.choice(names), rng.integers(1, 40, 2).tolist()
        size, read, write = planted(rng, height, width)
        writes_outside = goes_outside(size, write, height * width)
        reads_outside = "X" in STORES[name] and goes_outside(size, read, height * width)
        culprits = "x" * bool(reads_outside) + "y" * bool(writes_outside)
        for style in ("raw", "checked"):
            before = rng.integers(1, 40, (2, height * width)).astype(dtype)
            x, y = (cl.Buffer.from_array(context, each) for each in before)
            launch = kernels[f"{style}_{name}"].bind(x, y, read, write)
            with cl.sanitize():
                if not culprits:
                    launch(queue, size, local_size=GROUP)
                    continue
                if name == "clamp" and style == "raw" and np.dtype(dtype).kind == "u":
                    continue  # it stores what it has loaded, which no poison can show
                with pytest.raises(cl.KernelError, match=f"parameter '[{culprits}]'") as error:
                    launch(queue, size, local_size=GROUP)
            if style == "raw":
                assert ("wrote" if writes_outside else "read") + " outside" in str(error.value)
            np.testing.assert_array_equal(y.read(queue), before[1])
            caught += 1
    assert caught > rounds // 4


def test_each_planted_bug_is_caught_and_no_right_kernel_is(queue):
    plant_bugs(queue, "float32", ["copy", "clamp"], 25)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float32", "float64", "int8", "uint16", "int32", "int64"])
def test_the_same_for_more_stores_and_dtypes(device, queue, dtype):
    if dtype == "float64" and "cl_khr_fp64" not in device.extensions:
        pytest.skip("the device lacks doubles")
    plant_bugs(queue, dtype, list(STORES), 15 if is_simulator(device) else 100)
