"""`clwrap check`."""

from __future__ import annotations

import platform
from collections import Counter
from collections.abc import Callable, Iterable

import numpy as np

import clwrap as cl
from clwrap._cli import child, info, self_tests
from clwrap._cli.array_cases import FAMILIES
from clwrap._cli.self_tests import FAILED
from clwrap._cli.survey import survey
from clwrap._runtime import process

DEFAULT_TIMEOUT = 120.0

Results = dict[str, tuple[str, str]]
"""Each test's verdict and details, by its name."""


def run(query: str | None, timeout: float, quick: bool) -> int:
    print(_versions(), end="\n\n", flush=True)
    found = survey(max(timeout, DEFAULT_TIMEOUT), CLWRAP_DEVICE=query or "")
    if not found.attempts:
        raise cl.Error(f"loading the drivers {found.failure}. `clwrap doctor` finds which one")
    if found.refusal is not None:
        raise cl.NoDeviceError(found.refusal.replace(" (from CLWRAP_DEVICE)", ""))
    positions = [each for each in found.devices if query is None or each == found.selected]
    passed = 0
    for position in positions:
        print(f"Device {position}: {found.devices[position]}", flush=True)
        passed += _check_device(position, timeout, () if quick else FAMILIES)
        print()
    print(f"{passed} of {len(positions)} device(s) passed.")
    return 0 if passed == len(positions) else 1


def _versions() -> str:
    return (
        f"clwrap {cl.__version__} {'with' if process.speedups else 'without'} its C module, "
        f"NumPy {np.__version__}, Python {platform.python_version()}, {platform.platform()}"
    )


def _check_device(position: str, timeout: float, families: Iterable[str]) -> bool:
    """Each line is printed as soon as it is known, since a driver can stop the whole machine."""
    # Without the cache, so that the compiler is tested too.
    variables = {"CLWRAP_DEVICE": position, "CLWRAP_NO_CACHE": "1"}

    def run_tests(names: Iterable[str], function: Callable[..., None], *arguments: str) -> Results:
        return _results(child.call(function, timeout, variables, *arguments), names)

    for label, value in child.call(info.send_highlights, timeout, variables).messages:
        print(f"  {label:<22}{value}")
    print("Tests", flush=True)
    results = run_tests(self_tests.TESTS, self_tests.run_all)
    for name, result in results.items():
        print(f"  {name:<22}{_text(*result)}")
    verdicts = {verdict for verdict, _ in results.values()}

    for family in families:
        print(f"  {'array ' + family:<22}", end="", flush=True)
        results = run_tests(FAMILIES[family].cases, run_family, family)
        print(_family_text(results))
        verdicts.update(verdict for verdict, _ in results.values())
    return FAILED not in verdicts


def run_family(name: str) -> None:
    from clwrap._cli import array_tests  # only the child pays for importing the arrays

    array_tests.run_family(name)


def _results(outcome: child.Outcome, names: Iterable[str]) -> Results:
    """A process's early end is blamed on the first test that gave no verdict."""
    results = {name: (verdict, detail) for name, verdict, detail in outcome.messages}
    missing = [name for name in names if name not in results]
    if missing or outcome.failure:
        culprit, *rest = missing or ["exit"]
        results[culprit] = (FAILED, outcome.failure or "ended the process")
        results.update(dict.fromkeys(rest, ("not run", "")))
    return results


def _family_text(results: Results) -> str:
    """A summary, and then the cases that failed."""
    counts = Counter(verdict for verdict, _ in results.values())
    summary = f"{counts['ok']} of {len(results)} cases passed"
    summary += "".join(f", {counts[x]} {x}" for x in ("skipped", "not run") if x in counts)
    lines = [_text(FAILED if FAILED in counts else "ok", summary)]
    for case, (verdict, detail) in results.items():
        if verdict == FAILED:
            lines += [f"    {case}", f"      {detail}"]
    return "\n".join(lines)


def _text(verdict: str, detail: str) -> str:
    return f"{verdict}: {detail}" if detail else verdict
