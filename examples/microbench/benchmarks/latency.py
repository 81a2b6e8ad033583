"""The time of a dependent load against the size of the working set, for each kind of memory."""

from functools import lru_cache, partial

import numpy as np

import clwrap as cl

from ..sizes import GIB, KIB, ladder
from .base import Bench, Case, OptionError, Options, Plan
from .chase import WORD, Chain, chase, check_stride

MODES = {
    "scalar": "global scalar",
    "vector": "global vector",
    "constant": "constant",
    "texture": "texture",
    "local": "local",
}
_LOCAL_SIZE = 4 * KIB


def plan(bench: Bench, options: Options) -> Plan:
    stride = options.stride
    check_stride(stride)
    smallest, largest = options.size_range(2 * KIB, GIB)
    if largest < 2 * stride:
        raise OptionError("a chain needs two elements: --max-size must be twice --stride or more")
    sizes = ladder(max(smallest, 2 * stride), largest, fine=not options.quick)
    modes = [mode for mode in MODES if mode in (options.modes or MODES)]
    plan = Plan({"min_size": smallest, "max_size": largest, "stride": stride, "modes": modes})

    @lru_cache(maxsize=1)  # a long chain is slow to make, so the modes share it
    def chain_of(size: int) -> Chain:
        return Chain.through(bench.context, np.arange(size // stride) * stride, size)

    def measure(mode: str, size: int) -> list[float]:
        return _measure(bench, mode, chain_of(size))

    sizes_by_mode = {mode: _sizes_for(bench, mode, sizes, plan) for mode in modes}
    plan.cases = [
        Case(MODES[mode], size, partial(measure, mode, size))
        for size in sizes
        for mode in modes
        if size in sizes_by_mode[mode]
    ]
    return plan


def _sizes_for(bench: Bench, mode: str, sizes: list[int], plan: Plan) -> list[int]:
    device, limit = bench.device, bench.largest_buffer
    if mode == "local":
        if _LOCAL_SIZE not in sizes:
            plan.notes.append("Local memory is measured at 4 KiB, which is outside the range.")
            return []
        sizes, limit = [_LOCAL_SIZE], device.local_mem_size
    elif mode == "constant":
        limit = min(limit, device.max_constant_buffer_size)
    elif mode == "texture":
        if not device.image_support:
            plan.notes.append("The device has no images, so there is no texture mode.")
            return []
        limit = min(limit, device.image_max_buffer_size * WORD)
    elif mode == "vector" and device.max_work_group_size < 2:
        plan.notes.append("The device has no groups of two work-items for the vector mode.")
        return []
    return plan.cut(sizes, limit, f"the {MODES[mode]} mode")


def _measure(bench: Bench, mode: str, chain: Chain) -> list[float]:
    if mode == "texture":
        kernel = bench.kernel("chase_texture.cl", "chase_texture")
        return chase(bench, kernel, chain, cl.Image.from_buffer(chain.buffer))
    kernel = bench.kernel("chase.cl", f"chase_{mode}")
    if mode == "local":
        words = chain.buffer.size
        return chase(bench, kernel, chain, chain.buffer, cl.LocalMemory(words, np.uint32), words)
    return chase(bench, kernel, chain, chain.buffer, walkers=2 if mode == "vector" else 1)
