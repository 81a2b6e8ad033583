"""The tables of docs/from-c.md, held against the binding, the public API and a driver's counts."""

import ast
import inspect
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import pytest
from fake_icd import eventually, run_in_subprocess
from fake_icd.scenario import STEPS, start_driver

import clwrap as cl
from clwrap._cdef.commands import COMMANDS
from clwrap._runtime import process

PAGE = (Path(__file__).parents[2] / "docs" / "from-c.md").read_text(encoding="utf-8")
CORE = {name: needs for name, (needs, _, _) in COMMANDS.items() if isinstance(needs, tuple)}
CLASSES = {name.lower(): getattr(cl, name) for name in cl.__all__} | {"queue": cl.CommandQueue}


class Row(NamedTuple):
    command: str
    version: str
    python: str
    replacement: str


ROWS = [
    Row(*cells)
    for cells in re.findall(
        r"^\| `(cl\w+)`(?: \((\d\.\d)\))? \| ([^|]+) \|(?: `(cl\w+)` \|)?$", PAGE, re.MULTILINE
    )
]
REPLACED = {row.command: row.replacement for row in ROWS if row.replacement}


def resolve(node):
    """What a piece of a table's code stands for. An instance is given as its class."""
    match node:
        case ast.Name("cl"):
            return cl
        case ast.Name(name):
            return CLASSES[name.replace("_", "")]
        case ast.Attribute(ast.Name("program"), "kernels"):
            assert isinstance(cl.Program.kernels, property)
            return Mapping
        case ast.Attribute(owner, name):
            assert not name.startswith("_")
            return getattr(resolve(owner), name)
        case ast.Await(value):
            return resolve(value).__await__
        case ast.Subscript(value):
            assert hasattr(resolve(value), "__getitem__")
            return resolve(value)
        case ast.Call(function, _, keywords):
            target = resolve(function)
            is_instance = isinstance(function, ast.Name | ast.Call)
            parameters = inspect.signature(target.__call__ if is_instance else target).parameters
            assert {keyword.arg for keyword in keywords} <= set(parameters)
            return target
    raise AssertionError(f"cannot check {ast.unparse(node)}")


def test_every_core_command_has_one_row_with_its_version():
    assert sorted(row.command for row in ROWS) == sorted(CORE)
    for row in ROWS:
        needs = CORE[row.command]
        assert row.version == ("{}.{}".format(*needs) if needs > (1, 2) else ""), row


def test_the_introduction_has_the_right_counts():
    introduction = " ".join(PAGE.split()[:40])
    assert f"the {len(CORE)} core commands" in introduction
    assert f"calls {len(CORE) - len(REPLACED)} of them. The other {len(REPLACED)} " in introduction


def test_every_name_and_keyword_exists():
    for row in ROWS:
        pieces = re.findall("`([^`]+)`", row.python)
        assert pieces, row
        for code in pieces:
            try:
                resolve(ast.parse(code, mode="eval").body)
            except (AssertionError, AttributeError, KeyError) as error:
                pytest.fail(f"{row.command}: `{code}` is not in the API: {error!r}")


def commands_called(version):
    fake = start_driver(version, gpu=False)
    for step, needs in STEPS.values():
        if needs <= version:
            step(cl.devices()[0])
            assert not fake.problems()
    if version >= (2, 0):  # SVM is freed in the background, through a queue if one is still open
        with cl.Context() as context, cl.CommandQueue(context):
            cl.SVM(context, 4, "i4").close()
            assert eventually(lambda: fake.call_counts()["clEnqueueSVMFree"])
    return {name for name, count in fake.call_counts().items() if count}


def test_exactly_the_commands_without_a_replacement_are_called():
    versions = [(1, 2), (3, 0), (3, 1)]
    called = set().union(*(run_in_subprocess(commands_called, version=each) for each in versions))
    expected = set(CORE) - set(REPLACED)
    assert set(REPLACED.values()) <= called
    if process.speedups is None:
        expected.remove("clSetEventCallback")
    assert called & set(CORE) == expected
