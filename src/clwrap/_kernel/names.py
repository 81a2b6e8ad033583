"""Putting arguments that come by name in their places."""

from collections.abc import Mapping, Sequence
from typing import NoReturn

from clwrap._kernel.signature import Parameter

LAUNCH_OPTIONS = ("queue", "size", "local_size", "offset", "wait_for")


class Names:
    """The names of a kernel's parameters.

    Args:
        kernel: The kernel's name.
        parameters: Its signature, if that is known.
    """

    def __init__(self, kernel: str, parameters: tuple[Parameter, ...] | None) -> None:
        self._kernel, self._parameters = kernel, parameters
        self._names = [parameter.name for parameter in parameters or ()]
        self._positions = {name: index for index, name in enumerate(self._names)}

    def in_a_launch(self) -> dict[str, int]:
        """The position of each parameter that a launch can name."""
        return {name: i for name, i in self._positions.items() if name not in LAUNCH_OPTIONS}

    def completed(self, args: Sequence[object], by_name: Mapping[str, object]) -> list[object]:
        """The first arguments, and then all the others."""
        arguments = list(args)
        if len(args) + len(by_name) == len(self._names):
            try:
                for name in self._names[len(args) :]:
                    arguments.append(by_name[name])
                return arguments
            except KeyError:
                pass
        self._refuse(by_name, len(args), self._names[len(args) :])

    def replaced(self, args: Sequence[object], by_name: Mapping[str, object]) -> list[object]:
        """All the arguments, with others in the place of some."""
        arguments = list(args)
        for name, value in by_name.items():
            if name not in self._positions:
                self._refuse(by_name, 0, ())
            arguments[self._positions[name]] = value
        return arguments

    def _refuse(self, names: Mapping[str, object], taken: int, needed: Sequence[str]) -> NoReturn:
        """Say what is wrong with names that follow `taken` arguments by position."""
        if self._parameters is None:
            raise TypeError(f"kernel {self._kernel!r} has no parameter names: pass them in order")
        problems = [f"has no parameter {name!r}" for name in names if name not in self._positions]
        problems += [f"got {name!r} twice" for name in self._names[:taken] if name in names]
        for name in needed:
            if name in LAUNCH_OPTIONS and name not in names:
                advice = "which goes by position, since a launch has its own"
                problems.append(f"lacks an argument for {name!r} ({advice})")
            elif name not in names:
                problems.append(f"lacks an argument for {name!r}")
        signature = f"{self._kernel}({', '.join(map(str, self._parameters))})"
        raise TypeError(f"kernel {self._kernel!r} {', '.join(problems)}. It is {signature}")
