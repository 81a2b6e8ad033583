"""The public API only grows. Run this file to record an addition in public_api.json."""

import enum
import inspect
import json
import subprocess
import sys
import typing
from pathlib import Path

import numpy as np
import pytest

import clwrap as cl
import clwrap.array as xp
from clwrap import gl, interop
from clwrap.array._core.lacking import _Lacking
from clwrap.array._functions import from_numpy

RECORD = Path(__file__).with_name("public_api.json")
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")
SPECIAL_METHODS = {"__init__", "__call__", "__getitem__", "__len__", "__enter__", "__await__"}


def describe(value):
    """Parameters as "name kind default" for a function, the number for an enum's member."""
    if isinstance(value, enum.Enum):
        return int(value)
    if not (inspect.isfunction(value) or inspect.ismethod(value) or isinstance(value, xp.ufunc)):
        return "class" if inspect.isclass(value) else "attribute"
    return [
        f"{each.name} {each.kind.name} {'required' if each.default is each.empty else each.default}"
        for each in inspect.signature(value).parameters.values()
        if each.name != "self"
    ]


def members(cls):
    if issubclass(cls, enum.Enum):
        return dict(cls.__members__)
    ours = [base for base in cls.__mro__ if base.__module__.startswith("clwrap")]
    names = {name for base in ours for name in [*vars(base), *inspect.get_annotations(base)]}
    public = [name for name in names if not name.startswith("_") or name in SPECIAL_METHODS]
    lacking = {name for base in ours for name, x in vars(base).items() if isinstance(x, _Lacking)}
    return {name: getattr(cls, name, None) for name in public if name not in lacking}


def current_api():
    vectors = [name for name, value in vars(cl.types).items() if isinstance(value, np.dtype)]
    api = {f"types.{name}": "attribute" for name in vectors}
    api["types.declaration"] = describe(cl.types.declaration)
    of_arrays = (
        xp.fft,
        xp.lib.stride_tricks,
        xp.linalg,
        xp.ndimage,
        xp.random,
        xp.special,
        xp.testing,
    )
    for module in (cl, gl, interop, xp, *of_arrays):
        prefix = f"{module.__name__}.".removeprefix("clwrap.")
        for name in module.__all__:
            value = getattr(module, name)
            # NumPy's own signatures differ by its version.
            is_numpys = module is xp.testing or (module is xp and name in from_numpy.__all__)
            api[prefix + name] = "attribute" if is_numpys else describe(value)
            if inspect.isclass(value) and not is_numpys:
                api |= {f"{prefix}{name}.{key}": describe(v) for key, v in members(value).items()}
                bases = [base.__name__ for base in value.__mro__[1:]]
                public = [base for base in bases if base in cl.__all__ or base.endswith("Error")]
                api |= {f"{prefix}{name} is a {base}": "class" for base in public}
                fields = getattr(value, "_fields", ())
                api |= {f"{prefix}{name}.{field}": index for index, field in enumerate(fields)}
    # Every special method of an array counts, and so do the objects that only calls can reach.
    ours = [base for base in xp.Array.__mro__ if base.__module__.startswith("clwrap.array")]
    own = {key: value for base in reversed(ours) for key, value in vars(base).items()}
    special = {key: value for key, value in own.items() if key.startswith("__") and callable(value)}
    api |= {f"array.Array.{key}": describe(value) for key, value in special.items()}
    for function in (xp.finfo, xp.iinfo, xp.unique_all, xp.unique_counts, xp.unique_inverse):
        result = inspect.unwrap(function).__globals__[function.__annotations__["return"]]
        fields = members(result).keys() - SPECIAL_METHODS
        api |= {f"array.{function.__name__}().{key}": "attribute" for key in fields}
    return dict(sorted(api.items()))


def is_compatible(old, new):
    """Whether every call that worked with `old` means the same with `new`."""
    if not (isinstance(old, list) and isinstance(new, list)):
        return old == new
    old_positional, new_positional = (
        [each for each in parameters if each.split()[1] in POSITIONAL] for parameters in (old, new)
    )
    added = [each.split() for each in new if each not in old]
    takes_rest = any("VAR_POSITIONAL" in each for each in old)
    return (
        all(each in new for each in old)
        and new_positional[: len(old_positional)] == old_positional
        and not (takes_rest and new_positional != old_positional)
        and all(default != "required" or "VAR_" in kind for _, kind, default, *_ in added)
    )


def test_nothing_is_removed_or_changed():
    recorded, current = json.loads(RECORD.read_text()), current_api()
    assert [name for name in recorded if not is_compatible(recorded[name], current.get(name))] == []


def test_every_addition_is_recorded():
    assert json.loads(RECORD.read_text()) == current_api()


@pytest.mark.parametrize(
    ("new", "compatible"),
    [
        (lambda a, b=1, *, c=2: None, True),
        (lambda a, b=1, c=2: None, True),
        (lambda a, b=1, *, c: None, False),
        (lambda a, c=2, b=1: None, False),
        (lambda a, *, b=1: None, False),
        (lambda x, b=1: None, False),
        (lambda a, b=2: None, False),
        (lambda a: None, False),
    ],
)
def test_what_counts_as_compatible(new, compatible):
    assert is_compatible(describe(lambda a, b=1: None), describe(new)) == compatible


def test_no_public_call_returns_any():
    for name in cl.__all__:
        value = getattr(cl, name)
        for member in members(value).values() if inspect.isclass(value) else [value]:
            function = member.fget if isinstance(member, property) else member
            if inspect.isfunction(function) or inspect.ismethod(function):
                for each in typing.get_overloads(function) or [function]:
                    assert each.__annotations__.get("return") not in ("Any", typing.Any), each


@pytest.mark.slow
def test_a_users_script_type_checks(tmp_path):
    pytest.importorskip("mypy")
    scripts = Path(__file__).with_name("data").glob("typed_*.py")
    options = ["--strict", "--config-file=", f"--cache-dir={tmp_path}"]
    command = [sys.executable, "-m", "mypy", *options, *scripts]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=170)
    assert result.returncode == 0, result.stdout


if __name__ == "__main__":
    lines = [f"{json.dumps(name)}: {json.dumps(entry)}" for name, entry in current_api().items()]
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")
