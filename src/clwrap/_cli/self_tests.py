"""The tests that `clwrap check` runs on a device."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

import clwrap as cl
from clwrap._cli import child

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

FAILED = "FAILED"

_COUNT = 4096
_CALLBACK_SECONDS = 10

_SCALARS = """
kernel void scalars(char c, ushort s, int i, uint u, float f, global float *out) {
    out[0] = c; out[1] = s; out[2] = i; out[3] = u; out[4] = f;
}
"""
_VECTORS = """
kernel void vectors(uchar2 a, float3 b, int8 c, global float *out) {
    vstore2(convert_float2(a), 0, out);
    vstore3(b, 0, out + 2);
    vstore8(convert_float8(c), 0, out + 5);
}
"""
_MIRROR = """
kernel void mirror(read_only image2d_t source, sampler_t sampler, write_only image2d_t target) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    int2 opposite = (int2)(get_image_width(source) - 1 - at.x, at.y);
    write_imagef(target, at, read_imagef(source, sampler, opposite));
}
"""


class Mismatch(Exception):
    """The device gave a wrong answer."""


def expect(what: str, actual: ArrayLike, expected: ArrayLike, allowed: float = 0) -> None:
    got, wanted = (array.ravel() for array in np.broadcast_arrays(actual, expected))
    wrong = np.flatnonzero(~(abs(got - wanted) <= allowed) if allowed else got != wanted)
    if wrong.size:
        first = wrong[0]
        raise Mismatch(
            f"{what}: {wrong.size} of {got.size} values are wrong; "
            f"number {first} is {got[first]} instead of {wanted[first]}"
        )


def _memory(context: cl.Context) -> None:
    queue = cl.CommandQueue(context)
    data = np.arange(_COUNT, dtype=np.int32).reshape(64, -1)
    source, target = cl.Buffer.from_array(context, data), cl.Buffer(context, data.shape, np.int32)
    expect("read", source.read(queue), data)
    target.fill(queue, 7)
    expect("fill", target.read(queue), 7)
    source.write(queue, -data)
    source.copy_to(queue, target)
    expect("write and copy", target.read(queue), -data)
    expect("rectangular read", target[3:9, 5:20].read(queue), -data[3:9, 5:20])
    with target.map(queue, "rw") as mapped:
        mapped *= -2
    expect("map", target.read(queue), 2 * data)


def _queues(context: cl.Context) -> None:
    unordered = cl.QueueProperties.OUT_OF_ORDER in context.devices[0].queue_properties
    first = cl.CommandQueue(context)
    second = cl.CommandQueue(context, out_of_order=unordered)
    source, target = (cl.Buffer(context, _COUNT, np.int32) for _ in range(2))
    data = np.arange(_COUNT, dtype=np.int32)
    written = source.write_async(first, data)
    source.copy_to(second, target, wait_for=written)
    second.barrier()
    expect("a copy that waits for another queue", target.read(second), data)


def _profiling(context: cl.Context) -> None:
    queue, buffer = cl.CommandQueue(context, profiling=True), cl.Buffer(context, _COUNT, np.int32)
    started = time.perf_counter_ns()
    times = buffer.fill(queue, 1).profile
    elapsed = time.perf_counter_ns() - started
    if times.duration > elapsed + context.devices[0].profiling_timer_resolution:
        raise Mismatch(f"a fill that ended within {elapsed} ns is said to take {times.duration}")


def _scalar_arguments(context: cl.Context) -> None:
    values = (-100, 65000, -1_000_000, 1 << 31, 2.5)
    out = np.zeros(len(values), np.float32)
    cl.Program(context, _SCALARS).kernels["scalars"].run(cl.CommandQueue(context), 1, *values, out)
    expect("the kernel's arguments", out, values)


def _vector_arguments(context: cl.Context) -> None:
    values = ((1, 255), (0.5, -1.5, 2.5), tuple(range(-4, 4)))
    lanes = np.concatenate(values)
    out = np.zeros(lanes.size, np.float32)
    cl.Program(context, _VECTORS).kernels["vectors"].run(cl.CommandQueue(context), 1, *values, out)
    expect("the kernel's arguments", out, lanes)


def _images(context: cl.Context) -> None:
    queue = cl.CommandQueue(context)
    pixels = np.arange(6 * 8 * 4, dtype=np.uint8).reshape(6, 8, 4)
    source = cl.Image.from_array(context, pixels)
    target = cl.Image.from_array(context, np.zeros_like(pixels))
    expect("read", source.read(queue), pixels)
    mirror = cl.Program(context, _MIRROR).kernels["mirror"]
    mirror(queue, source.extent, source, cl.Sampler(context), target)
    expect("a mirrored image", target.read(queue), pixels[:, ::-1])


def _user_event_callbacks(context: cl.Context) -> None:
    queue, other = cl.CommandQueue(context), cl.CommandQueue(context)
    buffer = cl.Buffer.from_array(context, np.zeros(_COUNT, np.int32))
    gate, called = cl.UserEvent(context), threading.Event()
    filled = buffer.fill(queue, 1, wait_for=gate)
    filled.add_done_callback(lambda _: called.set())
    expect("memory before the user event is set", buffer.read(other), 0)
    if called.is_set():
        raise Mismatch("the callback came before the user event was set")
    gate.complete()
    if not called.wait(_CALLBACK_SECONDS):
        raise Mismatch(f"the callback did not come within {_CALLBACK_SECONDS} s")
    expect("memory after the user event is set", buffer.read(queue), 1)

    gate = cl.UserEvent(context)
    cancelled = buffer.fill(queue, 2, wait_for=gate)
    gate.fail()
    if cancelled.error is None:
        raise Mismatch("a command did not fail with its user event")
    expect("memory after a failed user event", buffer.read(queue), 1)


def _native_kernels(context: cl.Context) -> None:
    queue = cl.CommandQueue(context)
    buffer = cl.Buffer(context, _COUNT, np.int32)
    buffer.fill(queue, 3)
    cl.NativeKernel(np.multiply)(queue, buffer, 5, buffer)
    expect("memory that a Python function changed", buffer.read(queue), 15)


TESTS: dict[str, Callable[[cl.Context], None]] = {
    "memory": _memory,
    "queues": _queues,
    "profiling": _profiling,
    "scalar arguments": _scalar_arguments,
    "vector arguments": _vector_arguments,
    "images": _images,
    "user-event callbacks": _user_event_callbacks,
    "native kernels": _native_kernels,
}


def run_all() -> None:
    run_each({name: partial(_in_new_context, test) for name, test in TESTS.items()})


def _in_new_context(test: Callable[[cl.Context], None]) -> None:
    with cl.Context() as context:
        test(context)


def run_each(tests: Mapping[str, Callable[[], None]]) -> None:
    """Send each test's name, verdict and details to the parent process."""
    for name, test in tests.items():
        try:
            test()
        except cl.UnsupportedError as error:
            child.send((name, "skipped", str(error)))
        except Mismatch as error:
            child.send((name, FAILED, str(error)))
        except Exception as error:
            child.send((name, FAILED, f"{type(error).__name__}: {error}"))
        else:
            child.send((name, "ok", ""))
