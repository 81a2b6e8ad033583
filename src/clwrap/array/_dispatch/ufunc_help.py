"""A ufunc's docstring: its own sentences, and then what follows from its declaration."""

from __future__ import annotations

from clwrap.array._dispatch.loops import Logical, Loops
from clwrap.array._dispatch.ufunc import ufunc

_KINDS = {"b": "bools", "i": "integers", "f": "floats", "c": "complex numbers"}

_HELP = """\
{own}

    {name}({operands}, /, *, out=None, where=True, dtype=None, casting="same_kind", order="K")

{facts}

Args:
    {arguments}
    where: A mask. Where it is false, `out` keeps its elements, and a new result has zeros.
    dtype: The dtype to compute in.
    casting: Which casts are allowed, to `dtype` and to `out`.
    order: `"F"` for a new result in Fortran's order. Otherwise it is in C's.
"""


def help_for(function: ufunc, names: list[str]) -> str:
    """`names` are all that the function goes by."""
    operands = ["x"] if function.nin == 1 else [f"x{k + 1}" for k in range(function.nin)]
    first, *others = operands
    arguments = [f"{first}: An array, a list or a number. Upload a NumPy array first."]
    arguments += [f"{name}: The same. The operands broadcast." for name in others]
    if function.nout == 1:
        result = "a new array"
        arguments.append("out: An array to write the result to, and return.")
    else:
        result = "a pair of new arrays"
        arguments.append("out: A pair of arrays to write the results to, and return.")
    facts = [
        f"It works element by element, returns {result}, and does not wait or warn.",
        _dtypes(function),
        _of_numbers(function),
        _methods(function),
    ]
    if len(names) > 1:
        facts.append(f"It goes by the names {_listed([f'`{name}`' for name in names])}.")
    return _HELP.format(
        own=function.__doc__,
        name=function.__name__,
        operands=", ".join(operands),
        facts="\n".join(fact for fact in facts if fact),
        arguments="\n    ".join(arguments),
    )


def _dtypes(function: ufunc) -> str:
    """A function with rules of its own tells them in its own sentences."""
    loops = function._function
    if isinstance(loops, Logical):
        return "It takes every dtype, and anything but 0 counts as true."
    if not isinstance(loops, Loops):
        return ""
    codes = loops._codes
    taken = [name for kind, name in _KINDS.items() if codes.get(kind)]
    if len(taken) == len(_KINDS):
        return "It takes every dtype."
    if "i" not in codes:
        return f"It takes {_listed(taken)}. Integers and bools become floats."
    return f"It takes {_listed(taken)}." + ("" if "b" in codes else " Bools become integers.")


def _of_numbers(function: ufunc) -> str:
    if function._on_host is None:
        return "Given nothing but numbers, it waits, and returns a NumPy scalar."
    return "Given nothing but numbers, it returns NumPy's own result."


def _methods(function: ufunc) -> str:
    if function.nout == 2 or function.nin > 2:
        return ""
    if function.nin == 1:
        return "As a `ufunc`, it has the method `at`."
    return "As a `ufunc`, it has the methods `reduce`, `accumulate`, `outer` and `at`."


def _listed(words: list[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last
