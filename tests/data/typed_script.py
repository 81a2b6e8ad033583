"""A user's script. mypy must infer each type here; it is not run."""

from typing import assert_type

import numpy as np
from numpy.typing import NDArray

import clwrap as cl


def on_done(event: cl.Event) -> None:
    assert_type(event.error, BaseException | None)


def clear(memory: cl.Memory, queue: cl.CommandQueue, wait_for: cl.WaitFor = ()) -> cl.Event:
    return memory.fill(queue, 0, wait_for=wait_for)


async def main(host: NDArray[np.float32]) -> None:
    device = cl.select_device("gpu")
    assert_type(device.name, str)
    assert_type(device.max_work_item_sizes, tuple[int, ...])
    assert_type(device.type, cl.DeviceType)
    assert_type(device.platform.numeric_version, cl.Version)

    with cl.Context(device) as context, cl.CommandQueue(context, profiling=True) as queue:
        kernel = cl.Program(context, "...", defines={"N": 4}).kernels["k"]
        buffer = cl.Buffer.from_array(context, host)
        image = cl.Image(context, (4, 4), ("rgba", "float"))
        assert_type(buffer[1:, 0], cl.Buffer)
        assert_type(image[:2].extent, tuple[int, ...])
        assert_type(buffer.read(queue).nbytes, int)
        assert_type(buffer.read(queue, host), NDArray[np.float32])

        event = kernel(queue, image.extent, buffer, 2.5, local_size=(2, 2), wait_for=[])
        assert_type(event, cl.Event)
        assert_type(kernel.bind(buffer, a=1)(queue, 4, wait_for=event), cl.Event)
        assert_type(cl.NativeKernel(print)(queue, buffer).profile.duration, int)
        assert_type([parameter.name for parameter in kernel.parameters], list[str])
        clear(image, queue, event)
        kernel.submit(queue, 4, cl.LocalMemory(4, "f4"))
        event.add_done_callback(on_done)
        await event
        cl.wait([event, cl.UserEvent(context)], timeout=1)
        with cl.trace() as trace:
            buffer.fill(queue, 0)
        assert_type(trace.summary(), str)
        assert_type(trace.commands[0].duration, int | None)
        assert_type(cl.round_up(100, 64), int)
        assert_type(cl.round_up((100, 30), (8, 8)), tuple[int, ...])
        assert_type(cl.Buffer.zeros(context, 4, "f4", mode="w").reshape(-1), cl.Buffer)
        assert_type(cl.benchmark(queue, lambda: kernel(queue, 4, a=1)).median, float)
