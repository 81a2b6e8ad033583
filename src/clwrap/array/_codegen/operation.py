"""What the generic algorithms are given: the work on one element, in OpenCL C."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

from clwrap.array._codegen.user_build import UserBuild
from clwrap.array._core.dtypes import DType, Element

Role = Literal["in", "out", "inout", "whole", "whole out", "computed"]
"""A whole operand is a pointer to its first element. A computed one comes from `prologue`."""


class Variable(NamedTuple):
    """What an operation's code calls an operand."""

    name: str
    type: Element
    role: Role = "in"

    @property
    def is_written(self) -> bool:
        return self.role in ("out", "inout", "whole out")

    @property
    def is_whole(self) -> bool:
        return self.role in ("whole", "whole out")


class Fold(NamedTuple):
    """How a reduction or a scan accumulates. The texts are expressions in OpenCL C."""

    type: Element
    map: str
    """The value of one element, from the operation's inputs."""
    combine: str
    """Of `a` and `b`."""
    identity: str
    commutes: bool = True
    exclusive: bool = False
    fields: tuple[tuple[str, DType], ...] = ()
    """If the type is a struct of numbers, their names and types."""
    seeks: Literal["greatest", "least", None] = None
    """The fields are a real `value` of 4 or 8 bytes and an `index`. The first such value wins."""
    shared: tuple[str, ...] = ()
    """The inputs that `combine` and `identity` see: numbers, 0-d arrays and whole arrays."""
    gives_previous: bool = False
    """An inclusive scan's code also has the total before its element, as `clwrap_previous`."""


@dataclass(frozen=True, eq=False)
class Operation:
    """The work on one element. Operations are compared by identity, so their makers cache them."""

    name: str
    """The kernel's name, which a trace shows."""
    variables: tuple[Variable, ...]
    """One for each operand, and then the computed ones. Operands are cast to their types."""
    code: str
    """Statements that set the outputs. With a fold they have its result, as `clwrap_total`."""
    fold: Fold | None = None
    library: tuple[str, ...] = ()
    """The definitions that the code needs."""
    preamble: str = ""
    """The user's definitions. They come after all of clwrap's, which their macros could break."""
    prologue: str = ""
    """Statements that set the computed variables, in the fields of `v`."""
    is_heavy: bool = False
    """The code is long, so unrolling it would cost build time and gain nothing."""
    user: UserBuild | None = None
    """Set if the code is a user's own."""

    @property
    def shared(self) -> tuple[str, ...]:
        return self.fold.shared if self.fold else ()
