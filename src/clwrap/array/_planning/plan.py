"""A plan: the launches that do a job, and the memory that they need.

A planner is a pure function, `planner(limits, *problem)`. It builds and allocates nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from numpy.typing import NDArray

from clwrap.array._codegen.template import KernelSource


class Launch(NamedTuple):
    kernel: KernelSource
    groups: int | tuple[int, int]
    operands: tuple[int, ...]
    """By their numbers in the plan. The kernel takes their values first."""
    arguments: tuple[object, ...]


class Scratch(NamedTuple):
    """Memory from the pool, for the length of one run."""

    nbytes: int


class Constant(NamedTuple):
    """An operand whose values the plan knows, such as a `Uniform`'s."""

    values: tuple[Any, ...]


class Table(NamedTuple):
    """Memory that holds `make(*arguments)`. Plans that ask for the same table share it."""

    make: Callable[..., NDArray[Any]]
    arguments: tuple[Any, ...]


class Shifted(NamedTuple):
    """An earlier operand's memory, from so many elements further on."""

    operand: int
    elements: int


Own = Scratch | Constant | Table | Shifted


class Plan:
    """Its operands are numbered: first those that a run is given, and then its own."""

    def __init__(
        self,
        given: int,
        launches: Iterable[Launch] = (),
        own: Iterable[Own] = (),
    ) -> None:
        self.given, self.launches, self.own = range(given), list(launches), list(own)

    def add(self, operand: Own) -> int:
        """Returns the new operand's number."""
        self.own.append(operand)
        return len(self.given) + len(self.own) - 1

    def launch(
        self,
        kernel: KernelSource,
        groups: int | tuple[int, int],
        operands: Iterable[int],
        *arguments: object,
    ) -> None:
        self.launches.append(Launch(kernel, groups, tuple(operands), arguments))

    def include(self, other: Plan, operands: Sequence[int]) -> None:
        """Go on with another plan, which is given these operands."""
        numbers = list(operands)
        for own in other.own:
            if type(own) is Shifted:
                own = own._replace(operand=numbers[own.operand])
            numbers.append(self.add(own))
        for launch in other.launches:
            renumbered = tuple(numbers[each] for each in launch.operands)
            self.launches.append(launch._replace(operands=renumbered))
