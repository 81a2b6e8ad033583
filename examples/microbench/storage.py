"""Results as JSON and CSV. docs/microbenchmarks.md describes both formats."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, astuple, fields
from pathlib import Path
from typing import Any, get_type_hints

from .results import DeviceFacts, Point, Result, Run

FORMAT = "clwrap-microbench"
VERSION = 1

_LARGEST_NUMBER = 2**63
_KIND_NAMES = {
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    list: "a list",
    dict: "an object",
}


class FormatError(ValueError):
    """A file does not hold results that this version can read."""


def to_json(run: Run) -> str:
    return json.dumps({"format": FORMAT, "version": VERSION, **asdict(run)}, indent=1) + "\n"


def to_csv(runs: Iterable[Run]) -> str:
    header = ["device", "platform", "test", "unit", *(each.name for each in fields(Point))]
    rows = [
        (run.device.name, run.device.platform, result.name, result.unit, *astuple(point))
        for run in runs
        for result in run.tests
        for point in result.points
    ]
    return csv_text([header, *rows])


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_as_text, row) for row in rows)
    return text.getvalue()


def _as_text(cell: object) -> object:
    """Keep a spreadsheet from taking a name for a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell


def load(path: Path) -> Run:
    try:
        document = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise FormatError(f"{path} is not JSON: {error}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise FormatError(f"{path} is not a microbench results file: --json writes those")
    version = document.get("version")
    if type(version) is int and version > VERSION:
        raise FormatError(
            f"{path} has format version {version}, and this microbench reads up to {VERSION}: "
            "update clwrap"
        )
    try:
        return _run(document)
    except FormatError as error:
        raise FormatError(f"{path} is malformed: {error}") from None


def _run(document: dict[str, Any]) -> Run:
    if _field(document, "", "version", int) < 1:
        raise FormatError("version must be at least 1")
    device = _field(document, "", "device", dict)
    facts = {
        name: _field(device, "device.", name, kind)
        for name, kind in get_type_hints(DeviceFacts).items()
    }
    tests = _items(document, "", "tests", dict)
    return Run(
        created=_field(document, "", "created", str),
        clwrap=_field(document, "", "clwrap", str),
        device=DeviceFacts(**facts),
        settings=_field(document, "", "settings", dict),
        complete=_field(document, "", "complete", bool),
        tests=[_result(test, f"tests[{index}].") for index, test in enumerate(tests)],
    )


def _result(record: dict[str, Any], place: str) -> Result:
    points = [
        _point(point, f"{place}points[{index}].")
        for index, point in enumerate(_items(record, place, "points", dict))
    ]
    if len({point.size is None for point in points}) > 1:
        raise FormatError(f"{place}points must all have a size, or all have none")
    return Result(
        name=_field(record, place, "name", str),
        title=_field(record, place, "title", str),
        unit=_field(record, place, "unit", str),
        settings=_field(record, place, "settings", dict),
        notes=_items(record, place, "notes", str),
        points=points,
    )


def _point(record: dict[str, Any], place: str) -> Point:
    series = _field(record, place, "series", str)
    size = None if record.get("size") is None else _field(record, place, "size", int)
    if size == 0:
        raise FormatError(f"{place}size must be at least 1")
    if record.get("error") is not None:
        return Point(series, size, error=_field(record, place, "error", str))
    median, low, high = (_field(record, place, name, float) for name in ("median", "low", "high"))
    if not low <= median <= high:
        raise FormatError(f"{place}median must be between low and high")
    return Point(series, size, median, low, high, _field(record, place, "samples", int))


def _field(record: dict[str, Any], place: str, name: str, kind: type) -> Any:
    if name not in record:
        raise FormatError(f"{place}{name} is missing")
    return _checked(record[name], place + name, kind)


def _items(record: dict[str, Any], place: str, name: str, kind: type) -> list[Any]:
    items = _field(record, place, name, list)
    return [_checked(item, f"{place}{name}[{index}]", kind) for index, item in enumerate(items)]


def _checked(value: Any, place: str, kind: type) -> Any:
    if type(value) is not kind and not (kind is float and type(value) is int):
        raise FormatError(f"{place} must be {_KIND_NAMES[kind]}, not {value!r:.40}")
    if kind in (int, float) and not 0 <= value < _LARGEST_NUMBER:
        raise FormatError(f"{place} is out of range: {value!r:.40}")
    if kind is str:  # it is going to be printed, so it must hold no terminal commands
        return "".join(each if each.isprintable() or each == "\n" else " " for each in value)
    return value
