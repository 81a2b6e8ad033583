"""The examples in the docstrings run, and print what they show.

`pytest tests/test_docstrings.py -m slow -k NAME` runs a few. An example has `np`, `cl`, `xp` and
the short name of its own module, such as `linalg`. It must pass on a device without doubles too.
"""

import doctest
import inspect
import pydoc
from types import ModuleType

import numpy as np
import pytest

import clwrap as cl
import clwrap.array as xp
from clwrap import gl, interop
from clwrap._driver.info import Info


def public_names(module):
    return getattr(module, "__all__", None) or [x for x in vars(module) if not x.startswith("_")]


def is_ours(value):
    home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
    return isinstance(home, str) and home.startswith("clwrap")


def members(cls):
    """The public attributes that a class has from clwrap, and its special methods."""
    found = {}
    for base in filter(is_ours, reversed(cls.__mro__)):
        for name, value in vars(base).items():
            is_method = inspect.isroutine(value) and name.endswith("__")
            if is_method or not name.startswith("_"):
                found[name] = getattr(value, "__func__", value)
    return found


def public_objects():
    """Each object once, under its first name, and with the module that has it."""
    modules = [cl, cl.types, gl, interop, xp, *(getattr(xp, name) for name in xp._MODULES)]
    modules.append(xp.lib.stride_tricks)
    named, of_classes = [], []
    for module in modules:
        prefix = module.__name__.removeprefix("clwrap.")
        named.append((prefix, module, module))
        for name in public_names(module):
            value = getattr(module, name)
            if is_ours(value) and not isinstance(value, ModuleType):
                named.append((f"{prefix}.{name}", value, module))
                for key, member in members(value).items() if inspect.isclass(value) else ():
                    of_classes.append((f"{prefix}.{name}.{key}", member, module))
    first = {}
    for name, value, module in named + of_classes:
        first.setdefault(id(getattr(value, "__func__", value)), (name, (value, module)))
    return dict(first.values())


def has_example(value):
    return isinstance(value.__doc__, str) and ">>>" in value.__doc__


PUBLIC = public_objects()
OPTIONS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
OPTIONAL_IN_OPENCL = {"clwrap.Image", "clwrap.SVM", "clwrap.Sampler"}


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name, (x, _) in PUBLIC.items() if has_example(x)])
def test_example(name, tmp_path, monkeypatch):
    value, module = PUBLIC[name]
    if module is interop:
        pytest.importorskip("pyopencl")
    monkeypatch.chdir(tmp_path)
    names = {module.__name__.rpartition(".")[2]: module, "np": np, "cl": cl, "xp": xp}
    examples = doctest.DocTestParser().get_doctest(value.__doc__, names, name, None, None)
    runner = doctest.DocTestRunner(verbose=False, optionflags=OPTIONS)
    report = []
    failed, attempted = runner.run(examples, out=report.append)
    if failed and name in OPTIONAL_IN_OPENCL and "UnsupportedError" in report[0]:
        pytest.skip(f"the device lacks {name}")
    if failed:
        pytest.fail("".join(report), pytrace=False)
    assert attempted


def test_every_array_function_has_an_example():
    """But for the ufuncs, which are all called in one way, and Python's special methods."""
    functions = [
        name
        for name, (value, _) in PUBLIC.items()
        if name.startswith("array.") and not name.endswith("__")
        if inspect.isfunction(value) or inspect.ismethod(value)
    ]
    assert {"array.zeros", "array.linalg.solve", "array.Array.read"} <= set(functions)
    assert [name for name in functions if not has_example(PUBLIC[name][0])] == []


def test_help_shows_a_ufuncs_own_text_and_how_to_call_it():
    text = pydoc.render_doc(xp.arcsin, renderer=pydoc.plaintext)
    for part in ("whose sine is x", "asin(x, /, *, out=None", "does not wait", "`arcsin`"):
        assert part in text


@pytest.mark.parametrize(
    ("function", "sentence"),
    [
        (xp.add, "It takes every dtype."),
        (xp.subtract, "It takes integers, floats and complex numbers."),
        (xp.sin, "It takes floats and complex numbers. Integers and bools become floats."),
        (xp.left_shift, "It takes integers. Bools become integers."),
        (xp.bitwise_and, "It takes bools and integers."),
    ],
)
def test_a_ufuncs_help_tells_its_dtypes(function, sentence):
    assert sentence in function.__doc__.splitlines()


def test_help_marks_the_methods_that_only_numpy_has():
    text = pydoc.render_doc(xp.Array, renderer=pydoc.plaintext)
    assert "tofile\n |      NumPy has this, and clwrap does not." in text


def test_help_shows_the_text_of_each_query_of_the_driver():
    queries = [value for value, _ in PUBLIC.values() if isinstance(value, Info)]
    assert len(queries) > 100
    assert [query._name for query in queries if not query.__doc__] == []
    assert "cores or multiprocessors" in pydoc.render_doc(cl.Device)
