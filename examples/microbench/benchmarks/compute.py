"""Peak rates of multiply-adds, each of which counts as two operations."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

import clwrap as cl

from .base import Bench, Case, Options, Plan, check, random_words, rates, vector_type

_CHAINS = 12  # enough to hide a multiply-add's latency, and few enough for 16 registers
_STEPS_PER_ROUND = 16
_MOST_ROUNDS = (1 << 23) // _STEPS_PER_ROUND  # a float counts exactly up to 2**24
_DTYPES = {"float": np.float32, "double": np.float64, "uint": np.uint32}
_INTEGER_FACTOR = 1664525


def plan(bench: Bench, options: Options) -> Plan:
    device = bench.device
    kinds = {
        "FP32": ("float", device.native_vector_width_float),
        "FP64": ("double", device.native_vector_width_double),
        "INT32": ("uint", device.native_vector_width_int),
    }
    plan = Plan()
    if not device.double_fp_config:
        del kinds["FP64"]
        plan.notes.append("The device has no double precision.")
    for series, (scalar, width) in kinds.items():
        lanes = min(max(width, 1), 16)
        plan.settings[series] = vector_type(scalar, lanes)
        plan.cases.append(Case(series, None, partial(_measure, bench, scalar, lanes)))
    return plan


def _measure(bench: Bench, scalar: str, lanes: int) -> list[float]:
    kernel = bench.kernel(
        "compute.cl",
        "multiply_add",
        SCALAR=scalar,
        VECTOR=vector_type(scalar, lanes),
        CHAINS=_CHAINS,
        STEPS_PER_ROUND=_STEPS_PER_ROUND,
    )
    # Groups of one keep a CPU's compiler from widening vectors that already fill its registers.
    group = 1 if bench.is_cpu else min(256, kernel.work_group_info().work_group_size)
    items = bench.device.max_compute_units * group * 32
    start = (random_words(items * _CHAINS * lanes) % 1024).astype(_DTYPES[scalar])
    first = cl.Buffer.from_array(bench.context, start)
    last = cl.Buffer.from_array(bench.context, start)
    factor = _INTEGER_FACTOR if scalar == "uint" else 1
    steps = 0

    def trial(rounds: int) -> float:
        nonlocal steps
        steps = rounds * _STEPS_PER_ROUND
        event = kernel(bench.queue, items, first, last, factor, 1, rounds, local_size=group)
        return event.profile.duration

    nanoseconds = bench.stopwatch.sample(trial, most=_MOST_ROUNDS)
    check("result", last.read(bench.queue), _after(start, factor, steps))
    return rates(2 * start.size * _STEPS_PER_ROUND, nanoseconds)


def _after(start: NDArray, factor: int, steps: int) -> NDArray:
    """The values after `steps` of `x = x * factor + 1`. Integers wrap around at 32 bits."""
    if factor == 1:
        return start + steps
    power = pow(factor, steps, (factor - 1) << 32)
    geometric_sum = (power - 1) // (factor - 1)
    return start * np.uint32(power % (1 << 32)) + np.uint32(geometric_sum)
