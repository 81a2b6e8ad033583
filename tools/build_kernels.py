"""Build every kernel that the project ships, and check that each parameter's type is known.

No result is read, so this suits a driver that has a compiler and no hardware behind it.
CLWRAP_DEVICE and CLWRAP_LIBRARY choose the device.
"""

import importlib
import inspect
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

import clwrap as cl
import clwrap.array as xp
from clwrap.array._core.stream import stream_of
from clwrap.array._planning import caches

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
ARRAY_KERNELS = Path(xp.__file__).parent

DEFINES: dict[str, dict[str, object]] = {
    "bandwidth": {"VECTOR": "uint4", "ROWS": 8},
    "compute": {"SCALAR": "float", "VECTOR": "float4", "CHAINS": 4, "STEPS_PER_ROUND": 8},
    "miner": {"WORKSIZE": 64, "MAX_FOUND": 16},
    "nqueens": {"N": 8},
    "tuned_convolution": {"WIDTH": 16, "HEIGHT": 4, "RUN": 4, "RADIUS": 3},
}
STRUCTS = {
    "nqueens": ("nqueens", "Task"),
    "render": ("renderer", "Triangle Material Light Camera Node Lattice"),
}

# None of these may repeat until a result says so: without hardware, it never would.
ON_ONE_ARRAY = """x + x.T; x[::2, ::3] + 1; xp.sum(x); xp.sum(x, axis=0); xp.var(x); xp.argmax(x);
    xp.cumulative_sum(x[0]); xp.cumulative_sum(x, axis=0); xp.sort(x[:, :9]); xp.sort(x);
    xp.argsort(xp.reshape(x, (-1,))); x @ x; x @ x[0];
    xp.searchsorted(x[0], x[1]); xp.tril(x); xp.concat([x, x, x]); xp.prod(x); xp.mean(x);
    xp.mean(x, where=x != 0); xp.median(x[:, :9], axis=1); xp.median(x, axis=1);
    xp.linalg.det(x[:4, :4]); xp.linalg.svd(x[:4, :4]); xp.linalg.norm(x);
    xp.linalg.cholesky(x[:1, :1]);
    xp.histogram(x, 9, (0, 1)); xp.add.at(x, [0, 0], x[:2]); xp.fft.rfft(x, 74);
    xp.ndimage.gaussian_filter(x, 1); xp.ndimage.uniform_filter1d(x, 200);
    xp.ndimage.median_filter(x, 3); xp.ndimage.rank_filter(x[:9], 2, 11);
    xp.ndimage.median_filter(x, (1, 99)); xp.ndimage.binary_dilation(x, iterations=999);
    xp.ndimage.rotate(x, 30, order=1); xp.ndimage.zoom(x, 0.5);
    xp.ndimage.binary_fill_holes(x); xp.ndimage.distance_transform_edt(x, 0.5);
    xp.ndimage.distance_transform_edt(x); xp.ndimage.find_objects(x, 1);
    xp.reshape(x, (16, -1)) @ xp.reshape(x, (-1, 16))"""


def example_programs(context: cl.Context) -> Iterator[cl.Program]:
    sys.path += [str(EXAMPLES), str(EXAMPLES / "raytracer")]
    files = {path: path.read_text(encoding="utf-8") for path in sorted(EXAMPLES.rglob("*.cl"))}
    for path in files:
        if not any(f'#include "{path.name}"' in text for text in files.values()):
            module, names = STRUCTS.get(path.stem, ("", ""))
            types = [getattr(importlib.import_module(module), name) for name in names.split()]
            yield cl.Program.from_file(context, path, defines=DEFINES.get(path.stem), types=types)
    for module in ("heat", "saxpy"):
        yield cl.Program(context, importlib.import_module(module).SOURCE)


def elementwise_functions() -> Iterator[tuple[Callable[..., Any], int]]:
    """Each function that takes nothing but operands, and how many."""
    for module in (xp, xp.special):
        for name in module.__all__:
            if isinstance(function := getattr(module, name), xp.ufunc):
                yield function, function.nin
            elif inspect.isfunction(function):
                parameters = inspect.signature(function).parameters.values()
                if parameters and all(each.kind is each.POSITIONAL_ONLY for each in parameters):
                    yield function, len(parameters)


def use_arrays(queue: cl.CommandQueue, for_cpu: bool) -> None:
    """Arrays have one set of kernels for CPUs, and one for all other devices."""
    stream = stream_of(queue)
    stream.limits = stream.limits._replace(is_cpu=for_cpu)
    for dtype in (np.int8, np.uint64, np.float32, np.complex64):
        x = xp.asarray(np.ones((512, 512), dtype), device=queue)
        for code in ON_ONE_ARRAY.split(";"):
            # Some are not for this dtype. And without hardware, a flag may hold anything.
            with suppress(TypeError, np.linalg.LinAlgError):
                eval(code.strip(), {"xp": xp, "x": x})
    x = xp.eye(200, dtype=xp.complex64, device=queue)
    xp.linalg.qr(x)
    for function in (xp.linalg.inv, xp.linalg.cholesky):
        with suppress(np.linalg.LinAlgError):
            function(x)
    x = xp.ones((64, 64), dtype=xp.int32, device=queue)
    x @ x  # on a CPU, large products of floats go to NumPy
    rng = xp.random.default_rng(0, device=queue)
    rng.random(8), rng.standard_normal(8), rng.integers(0, 9, 8), rng.gamma(2.0, size=8)


def use_elementwise_functions(queue: cl.CommandQueue) -> None:
    for dtype in (np.int32, np.float32, np.complex64):
        x = xp.asarray(np.ones(4, dtype), device=queue)
        for function, count in elementwise_functions():
            if not function.__name__.startswith(("unique", "nonzero")):  # they read a count
                with suppress(TypeError, ValueError, cl.UnsupportedError):  # not for these operands
                    function(*[x] * count)


def use_without_doubles(queue: cl.CommandQueue) -> None:
    stream_of(queue).has_doubles = False
    x = xp.arange(4, device=queue)
    x / 3, xp.mean(x), xp.histogram(x, [0, 9], weights=x / 3)


def record_builds() -> dict[str, cl.Kernel]:
    """Each kernel that the arrays build from now on, by its program's source."""
    generated, build = {}, caches._build

    def recording(context: cl.Context, device: cl.Device, source: Any) -> caches.Built:
        built = build(context, device, source)
        generated[built.program.source] = built.kernel
        return built

    caches._build = recording
    return generated


def main() -> None:
    warnings.simplefilter("error", cl.BuildWarning)
    context = cl.Context()
    kernels = [each for program in example_programs(context) for each in program.kernels.values()]
    queues = cl.CommandQueue(context), cl.CommandQueue(context)
    generated = record_builds()
    use_arrays(queues[0], for_cpu=False)
    use_arrays(queues[1], for_cpu=True)
    use_elementwise_functions(queues[0])
    use_without_doubles(cl.CommandQueue(context))
    kernels += generated.values()

    problems = [
        f"no operation has built {path.name}"
        for path in sorted(ARRAY_KERNELS.rglob("*.cl"))
        if not any(path.read_text(encoding="utf-8") in text for text in generated)
    ]
    problems += [f"{each.name} has no signature" for each in kernels if each.parameters is None]
    problems += [
        f"{kernel.name}: the type of `{each}` is unknown"
        for kernel in kernels
        for each in kernel.parameters or ()
        if each.dtype is None and not each.type_name.startswith(("image", "sampler", "void"))
    ]
    if problems:
        sys.exit("\n".join(problems))
    print(f"{len(kernels)} kernels build on {context.devices[0].name}, with known signatures")


if __name__ == "__main__":
    main()
