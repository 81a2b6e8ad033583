"""Planning many steps of binary morphology on a CPU, which visit each element once in all."""

from __future__ import annotations

import math

import numpy as np

from clwrap.array._codegen.template import kernel_source, template
from clwrap.array._core.dtypes import c_name, index_type
from clwrap.array._core.layout import OperandLayout
from clwrap.array._core.limits import Limits
from clwrap.array._planning.plan import Plan, Scratch, Table

OPEN, CHANGED = 1, 2
"""The states of an element. That of one which cannot change is 0."""

_STEPS_PER_UNIT = 2


def suits_frontier(limits: Limits, steps: float) -> bool:
    """Whether one core's search beats so many passes over the image by all of them."""
    is_possible = limits.is_cpu and not limits.quirks.cuts_long_loops_short
    return is_possible and steps > _STEPS_PER_UNIT * limits.compute_units


def plan_frontier(limits: Limits, offsets: bytes, steps: int, states: OperandLayout) -> Plan:
    """`offsets` are int64s that lead to an element's neighbours, in the contiguous `states`."""
    size, plan = math.prod(states.shape), Plan(1)
    index = index_type(size)
    queue = plan.add(Scratch(size * index.itemsize))
    table = plan.add(Table(np.frombuffer, (offsets, np.int64)))
    defines = {"Index": c_name(index), "OPEN": OPEN, "CHANGED": CHANGED}
    kernel = kernel_source("frontier", template(__file__, "frontier"), 1, defines)
    plan.launch(kernel, 1, (0, queue, table), len(offsets) // 8, size, steps)
    return plan
