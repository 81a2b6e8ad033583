"""Putting arguments that come by name in their places."""

from collections.abc import Mapping, Sequence

from clwrap._kernel.signature import Parameter

LAUNCH_OPTIONS = ("queue", "size", "local_size", "offset", "wait_for")


class Names:
    """The names of a kernel's parameters.

    Args:
        kernel: The kernel's name.
        parameters: Its signature, if that is known.
        prefix: What the driver puts before some names. They are taken with it too.
    """

    def __init__(self, kernel: str, parameters: tuple[Parameter, ...] | None, prefix: str) -> None:
        self._kernel, self._parameters, self._prefix = kernel, parameters, prefix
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
        return self.completed(args, self._checked(by_name, len(args), self._names[len(args) :]))

    def replaced(self, args: Sequence[object], by_name: Mapping[str, object]) -> list[object]:
        """All the arguments, with others in the place of some."""
        arguments = list(args)
        try:
            for name in by_name:
                arguments[self._positions[name]] = by_name[name]
            return arguments
        except KeyError:
            pass
        return self.replaced(args, self._checked(by_name, 0, ()))

    def _checked(
        self, by_name: Mapping[str, object], taken: int, needed: Sequence[str]
    ) -> dict[str, object]:
        """Raise unless the names are right once they have lost the driver's prefix."""
        if self._parameters is None:
            raise TypeError(f"kernel {self._kernel!r} has no parameter names: pass them in order")
        names = [name.removeprefix(self._prefix) for name in by_name]
        given = [*self._names[:taken], *names]
        problems = [f"has no parameter {name!r}" for name in names if name not in self._positions]
        problems += [f"got {name!r} twice" for name in self._names if given.count(name) > 1]
        problems += [
            f"lacks an argument for {name!r}"
            + " (which goes by position, since a launch has its own)" * (name in LAUNCH_OPTIONS)
            for name in needed
            if name not in names
        ]
        if problems:
            signature = f"{self._kernel}({', '.join(map(str, self._parameters))})"
            raise TypeError(f"kernel {self._kernel!r} {', '.join(problems)}. It is {signature}")
        return dict(zip(names, by_name.values(), strict=True))
