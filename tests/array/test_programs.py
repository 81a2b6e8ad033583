"""Random programs with aliases, scalars and in-place operators mean what they do in NumPy."""

import random

import numpy as np
import pytest
from array_helpers import check, numbers

import clwrap.array as xp

# Matrices are A and B, vectors u and v, scalars s and t. In a statement, {A} is either matrix.
STATEMENTS = """
    {A} = {A} + {A}
    {A} = {A}.T
    {A} = {A}[::-1]
    {A} = {A}
    {A} = xp.where({A} > {s}, {A}, {u})
    {A} += {A}
    {A} -= {u}
    {A} *= {s}
    {A}[{i}] = {u}
    {A}[:, {i}] += {u}
    {A}[{i}, {i}] = {s}
    {A}[1:] = {A}[:-1] - {s}
    {A}[:2, :2] -= {A}[2:, 1:3]
    {A}[{A} > {s}] = {s}
    {A}[[0, 1]] = {A}[[1, 0]]
    {A}[{u} % 4] = {s}
    {u} = {A}[{i}]
    {u} = {A}[:, {i}]
    {u} = {A}[xp.argmax({u})]
    {u} = {u}[{u} % 4]
    {u} = {u} - {s}
    {u} = xp.max({A} + {u}, axis=0)
    {u} += {u}[::-1]
    {u} -= {s}
    {u}[{i}] += {s}
    {u}[{i}], {u}[{i}] = {u}[{i}], {s}
    {s} = {u}[{i}]
    {s} = {A}[{i}, {i}]
    {s} = {s}
    {s} = xp.sum({u} * {u})
    {s} = {s} - {s}
    {s} = next(iter({u}))
    {s} += {s}
    {s} *= 3
    {s} = {s} + 1 if {s} > {s} else {u}[{s} % 4]
    kept.append({s})
    kept.append({u})
    kept.append({A} - 1)
""".strip().splitlines()
NAMES = {"A": "AB", "u": "uv", "s": "st", "i": "0123"}


def random_program(seed, length):
    rng = random.Random(seed)

    class AnyName(dict):
        def __missing__(self, kind):
            return rng.choice(NAMES[kind])

    lines = [rng.choice(STATEMENTS).strip().format_map(AnyName()) for _ in range(length)]
    start = ["def program(xp, A, B):", "u, v, s, t, kept = A[0], B[:, 1] + 0, A[1, 1], B.sum(), []"]
    return "\n    ".join([*start, *lines, "return [A, B, u, v, s, t, *kept]"])


def compare(seed, length, wrap):
    source = random_program(seed, length)
    exec(source, scope := {})
    hosts = [numbers((4, 4), "int64", seed + k) for k in range(2)]
    arrays = [xp.asarray(each) for each in hosts]
    with np.errstate(over="ignore"):
        expected = [*scope["program"](np, *hosts), *hosts]
    check([*wrap(scope["program"])(xp, *arrays), *arrays], expected, message=source)


@pytest.mark.parametrize("first", [0, pytest.param(1000, marks=pytest.mark.slow)])
def test_plain_programs(first):
    for seed in range(first, first + (400 if first else 40)):
        compare(seed, 25, lambda program: program)


@pytest.mark.parametrize("first", [0, pytest.param(1000, marks=pytest.mark.slow)])
def test_fused_programs(first):
    for seed in range(first, first + (60 if first else 4)):
        compare(seed, 12, xp.fuse)
