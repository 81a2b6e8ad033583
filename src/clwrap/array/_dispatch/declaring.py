"""Declaring ufuncs, and making those of a module public."""

from __future__ import annotations

from typing import Any

import numpy as np

from clwrap.array._algorithms.reduce.totals import FloatTotals
from clwrap.array._dispatch.loops import Loops
from clwrap.array._dispatch.ufunc import ufunc
from clwrap.array._dispatch.ufunc_help import help_for


def declare(
    name: str,
    arity: int,
    doc: str,
    *,
    neutral: float | None = None,
    needs_elements: bool = False,
    float_totals: FloatTotals | None = None,
    **loops: Any,
) -> ufunc:
    """A ufunc of `Loops(name, arity, **loops)`.

    Args:
        name: Its name.
        arity: The number of its operands.
        doc: The sentences of its docstring that are its own. `publish` adds the rest.
        neutral: The element that changes nothing, if the function can be regrouped. It then reduces
            in parallel. An infinity stands for a dtype's least or greatest value.
        needs_elements: The neutral element is no result for an empty reduction.
        float_totals: How floats accumulate, if the plain way could overflow.
        **loops: Its code for each kind of dtype, and the other keywords of `Loops`.
    """
    function = Loops(name, arity, **loops)
    return ufunc(
        function, doc, neutral=neutral, needs_elements=needs_elements, float_totals=float_totals
    )


def publish(namespace: dict[str, Any], module: str = "clwrap.array") -> list[str]:
    """Complete the ufuncs in a namespace, and list them. Pickles look for them in `module`."""
    found: dict[ufunc, list[str]] = {}
    for name, value in namespace.items():
        if isinstance(value, ufunc):
            found.setdefault(value, []).append(name)
    for each, names in found.items():
        each.__module__ = module
        for name in names:
            if isinstance(namesake := getattr(np, name, None), np.ufunc):
                each._on_host = namesake
        each.__doc__ = help_for(each, names)
    return sorted(name for names in found.values() for name in names)
