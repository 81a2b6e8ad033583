"""What the tests have in common."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

import clwrap as cl

from ..sizes import MIB, format_size
from ..timing import Stopwatch

_KERNEL_FOLDER = Path(__file__).parent.parent / "kernels"
_LARGEST_QUICK_SIZE = 32 * MIB
_LARGEST_INDEXED_SIZE = 4 << 32  # kernels index four-byte words in 32 bits


class MeasurementError(Exception):
    """The device computed something else than it should have, or did not time it."""


class OptionError(ValueError):
    """The options contradict each other."""


@dataclass(frozen=True)
class Options:
    """The user's choices. None leaves one to the test."""

    quick: bool = False
    min_size: int | None = None
    max_size: int | None = None
    stride: int = 64
    page_size: int | None = None
    modes: Sequence[str] | None = None
    pattern: str | None = None

    def size_range(self, smallest: int, largest: int) -> tuple[int, int]:
        """The range to measure, given the test's own."""
        if self.quick:
            largest = min(largest, _LARGEST_QUICK_SIZE)
        smallest = self.min_size or min(smallest, self.max_size or smallest)
        largest = self.max_size or max(smallest, largest)
        if smallest > largest:
            raise OptionError("--min-size is larger than --max-size")
        return smallest, largest


class Case(NamedTuple):
    series: str
    size: int | None
    measure: Callable[[], list[float]]
    """Returns samples in the test's unit."""


@dataclass
class Plan:
    settings: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    cases: list[Case] = field(default_factory=list)

    def cut(self, sizes: list[int], limit: int, subject: str) -> list[int]:
        """The sizes that the device can hold, with a note if that is not all of them."""
        if sizes and sizes[-1] > limit:
            self.notes.append(f"The device limits {subject} to {format_size(limit)}.")
        return [size for size in sizes if size <= limit]


class Bench:
    """A device, ready to be measured."""

    def __init__(self, context: cl.Context, stopwatch: Stopwatch) -> None:
        self.context = context
        self.device = context.devices[0]
        self.queue = cl.CommandQueue(context, profiling=True)
        self.stopwatch = stopwatch
        self.is_cpu = cl.DeviceType.CPU in self.device.type
        self.largest_buffer = min(self.device.max_mem_alloc_size, _LARGEST_INDEXED_SIZE)
        self._programs: dict[tuple[object, ...], cl.Program] = {}

    def kernel(self, file: str, name: str, **defines: Any) -> cl.Kernel:
        """A kernel, built on first use so that a failed build costs only its own cases."""
        key = (file, *defines.items())
        if key not in self._programs:
            path = _KERNEL_FOLDER / file
            self._programs[key] = cl.Program.from_file(self.context, path, defines=defines)
        return self._programs[key].kernels[name]


class Benchmark(NamedTuple):
    title: str
    unit: str
    plan: Callable[[Bench, Options], Plan]


def check(what: str, actual: ArrayLike, expected: ArrayLike) -> None:
    actual, expected = np.broadcast_arrays(actual, expected)
    wrong = actual != expected
    if wrong.any():
        first = wrong.argmax()
        raise MeasurementError(f"wrong {what}: {actual.flat[first]}, not {expected.flat[first]}")


def rates(amount: int, nanoseconds: list[float]) -> list[float]:
    """Billions per second: GB/s of bytes, or Gop/s of operations."""
    if min(nanoseconds) <= 0:
        raise MeasurementError("the device's timer reports that no time passed")
    return [amount / each for each in nanoseconds]


def random_words(count: int) -> NDArray[np.uint32]:
    return np.random.default_rng(count).integers(1 << 32, size=count, dtype=np.uint32)


def vector_type(scalar: str, lanes: int) -> str:
    return scalar if lanes == 1 else f"{scalar}{lanes}"
