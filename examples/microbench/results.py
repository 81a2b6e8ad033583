"""What a run measured."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import clwrap as cl


@dataclass(frozen=True)
class Point:
    """One figure with the range of its samples, or the reason why there is none."""

    series: str
    size: int | None
    median: float | None = None
    low: float | None = None
    high: float | None = None
    samples: int = 0
    error: str | None = None

    @classmethod
    def of(cls, series: str, size: int | None, samples: Sequence[float]) -> Self:
        summary = (statistics.median(samples), min(samples), max(samples))
        median, low, high = (float(f"{value:.6g}") for value in summary)
        return cls(series, size, median, low, high, len(samples))

    @property
    def spread(self) -> float:
        """Half the range of the samples, as a fraction of their median."""
        if not self.median or self.low is None or self.high is None:
            return 0.0
        return (self.high - self.low) / 2 / self.median


@dataclass
class Result:
    """The outcome of one test. Either all of its points have a size, or none has."""

    name: str
    title: str
    unit: str
    settings: dict[str, Any]
    notes: list[str]
    points: list[Point] = field(default_factory=list)

    @property
    def has_sizes(self) -> bool:
        return any(point.size is not None for point in self.points)

    @property
    def series(self) -> list[str]:
        return list(dict.fromkeys(point.series for point in self.points))

    @property
    def failures(self) -> list[Point]:
        return [point for point in self.points if point.error is not None]

    def measured(self, series: str) -> list[Point]:
        """The points of a series that have a figure, smallest size first."""
        points = [each for each in self.points if each.series == series and each.error is None]
        return sorted(points, key=lambda point: point.size or 0)


@dataclass(frozen=True)
class DeviceFacts:
    name: str
    type: str
    platform: str
    version: str
    driver_version: str
    compute_units: int
    clock_mhz: int
    memory_bytes: int

    @classmethod
    def of(cls, device: cl.Device) -> Self:
        # CPU comes first because simulators claim every type.
        kinds = (cl.DeviceType.CPU, cl.DeviceType.GPU, cl.DeviceType.ACCELERATOR)
        return cls(
            name=device.name,
            type=next((str(kind.name) for kind in kinds if kind in device.type), "CUSTOM"),
            platform=device.platform.name,
            version=device.version,
            driver_version=device.driver_version,
            compute_units=device.max_compute_units,
            clock_mhz=device.max_clock_frequency,
            memory_bytes=device.global_mem_size,
        )


@dataclass
class Run:
    """The results of one command on one device."""

    created: str
    clwrap: str
    device: DeviceFacts
    settings: dict[str, Any]
    complete: bool = False
    tests: list[Result] = field(default_factory=list)

    def result(self, name: str) -> Result | None:
        return next((result for result in self.tests if result.name == name), None)
