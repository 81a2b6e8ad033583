"""What mkdocs needs to make the arrays' reference. mkdocs.yml loads this file."""

import importlib
import inspect
import re
import textwrap
from typing import Any

import griffe

import clwrap.array as xp
from clwrap.array._functions import from_numpy

LIST_OF_NAMES = re.compile(r"(?<=\n\n)`\w+`(,\s`\w+`)*$(?!\n.)", re.MULTILINE)


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    """Link each paragraph that only lists names of `clwrap.array`, and add their entries."""
    if page.file.src_uri != "reference/array.md":
        return markdown
    return LIST_OF_NAMES.sub(_with_entries, markdown)


def _with_entries(paragraph: re.Match[str]) -> str:
    names = re.findall(r"\w+", paragraph[0])
    links = ", ".join(f"[`{name}`][clwrap.array.{name}]" for name in names)
    options = textwrap.indent("options: {heading_level: 3, show_root_full_path: false}", "    ")
    return "\n\n".join([links, *(f"::: clwrap.array.{name}\n{options}" for name in names)])


class AsInHelp(griffe.Extension):
    """Describe the arrays' functions from the objects themselves, as `help` does.

    In the source, ufuncs, second names and many methods are only assignments.
    """

    def on_package(self, *, pkg: griffe.Module, **_: Any) -> None:
        # The source has a module of this name too, which griffe finds first.
        pkg.set_member("wait", griffe.Alias("wait", "clwrap._queue.event.wait"))
        _describe_module(pkg["array"])
        del pkg["array.ufunc"].final_target.members["__init__"]  # users make none
        for name in ("Array", "random.Generator", "random.RandomState"):
            _describe_methods(pkg["array"][name])


def _describe_module(entry: griffe.Module) -> None:
    module = importlib.import_module(entry.path)
    entry.exports = list(module.__all__)
    for name in entry.attributes.keys() - set(module.__all__):
        del entry.members[name]  # such as an alias for a type
    for name in module.__all__:
        value = getattr(module, name)
        if module is xp and name in from_numpy.__all__:
            continue
        if inspect.ismodule(value):
            _describe_module(entry[name])
        elif module is xp and getattr(value, "__name__", name) != name:
            text = f"Another name for [`{value.__name__}`][clwrap.array.{value.__name__}]."
            entry.set_member(name, _note(name, text))
        elif inspect.isclass(value) and value.__module__.startswith("numpy"):
            entry.set_member(name, _note(name, f"NumPy's own `{name}`."))
        elif not inspect.isclass(value) and not isinstance(value, str):
            entry.set_member(name, _entry(name, value))


def _describe_methods(entry: griffe.Class) -> None:
    cls = griffe.dynamic_import(entry.path)
    for name, method in inspect.getmembers(cls, inspect.isfunction):
        if not name.startswith("_"):
            entry.set_member(name, _method(name, method))


def _note(name: str, text: str) -> griffe.Attribute:
    return griffe.Attribute(name, docstring=griffe.Docstring(text))


def _method(name: str, method: Any) -> griffe.Object:
    entry = _entry(name, method)
    entry.parameters = griffe.Parameters(*list(entry.parameters)[1:])
    if getattr(xp, name, None) is method:
        entry.docstring = _docstring(f"[`xp.{name}`][clwrap.array.{name}] of this array.", entry)
    return entry


def _entry(name: str, value: Any) -> griffe.Object:
    if callable(value):
        signature = inspect.signature(value)
        parameters = griffe.Parameters(*map(_parameter, signature.parameters.values()))
        returns = _annotation(signature.return_annotation)
        entry = griffe.Function(name, parameters=parameters, returns=returns)
    else:
        entry = griffe.Attribute(name)
    text = inspect.getdoc(value) or ""
    if isinstance(value, xp.ufunc):
        text = _without_shared_help(name, text)
    entry.docstring = _docstring(text, entry)
    return entry


def _without_shared_help(name: str, text: str) -> str:
    """The heading has a ufunc's signature already, and the class's entry has its keywords."""
    own = re.sub(rf"^    {name}\(.*\n\n", "", text.partition("\nArgs:")[0], flags=re.MULTILINE)
    return f"{own}Its keywords are those of every [`ufunc`][clwrap.array.ufunc]."


def _docstring(text: str, entry: griffe.Object) -> griffe.Docstring:
    options = {"warn_missing_types": False}
    return griffe.Docstring(text, parent=entry, parser="google", parser_options=options)


def _parameter(parameter: inspect.Parameter) -> griffe.Parameter:
    default = parameter.default
    shown = None if default is parameter.empty else getattr(default, "__name__", repr(default))
    return griffe.Parameter(
        parameter.name,
        annotation=_annotation(parameter.annotation),
        kind=griffe.ParameterKind[parameter.kind.name.lower()],
        default=shown,
    )


def _annotation(annotation: object) -> str | None:
    return annotation if isinstance(annotation, str) else None
