"""The cost of address translation: a chase that touches one element in each page."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..sizes import GIB, KIB, ladder
from .base import Bench, Case, OptionError, Options, Plan
from .chase import Chain, chase, check_stride


def plan(bench: Bench, options: Options) -> Plan:
    stride = options.stride
    page_size = options.page_size or (4 * KIB if bench.is_cpu else 64 * KIB)
    check_stride(stride)
    if page_size <= 2 * stride or page_size % stride:
        raise OptionError(
            f"--page-size ({page_size}) must exceed twice --stride ({stride}), "
            "and be a multiple of it"
        )
    smallest, largest = options.size_range(4 * page_size, GIB)
    if largest < 2 * page_size:
        raise OptionError(f"--max-size must hold two pages of {page_size} bytes or more")
    plan = Plan(
        {"min_size": smallest, "max_size": largest, "stride": stride, "page_size": page_size}
    )

    def measure(offsets: NDArray[np.int64], size: int) -> list[float]:
        chain = Chain.through(bench.context, offsets, size)
        return chase(bench, bench.kernel("chase.cl", "chase_scalar"), chain, chain.buffer)

    def scattered(pages: int) -> list[float]:
        return measure(page_offsets(pages, page_size, stride), pages * page_size)

    def packed(pages: int) -> list[float]:
        """As many cache lines in few pages: what the caches alone would cost."""
        spacing = max(stride, bench.device.global_mem_cacheline_size)
        return measure(np.arange(pages) * spacing, pages * spacing)

    sizes = ladder(max(smallest, 2 * page_size), largest, fine=not options.quick)
    sizes = plan.cut(sizes, bench.largest_buffer, "a buffer")
    for pages in sorted({size // page_size for size in sizes}):
        plan.cases += [
            Case("one element per page", pages * page_size, partial(scattered, pages)),
            Case("same elements, packed", pages * page_size, partial(packed, pages)),
        ]
    return plan


def page_offsets(pages: int, page_size: int, stride: int) -> NDArray[np.int64]:
    """A byte offset in each page, chosen so that together they fill a cache's sets evenly."""
    page, slots = np.arange(pages), page_size // stride
    # The slot moves on with every page, and once more after each round of the slots. Otherwise
    # it would follow the page number's low bits, which also choose the set in a large cache.
    slot = (page + page // slots) % slots
    return page * page_size + slot * stride
