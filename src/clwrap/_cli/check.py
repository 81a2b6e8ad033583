"""`clwrap check`."""

from __future__ import annotations

import clwrap as cl
from clwrap._cli import child, self_tests
from clwrap._cli.survey import survey

DEFAULT_TIMEOUT = 120.0


def run(query: str | None, timeout: float) -> int:
    found = survey(max(timeout, DEFAULT_TIMEOUT), CLWRAP_DEVICE=query or "")
    if not found.attempts:
        raise cl.Error(f"loading the drivers {found.failure}. `clwrap doctor` finds which one")
    if found.refusal is not None:
        raise cl.NoDeviceError(found.refusal.replace(" (from CLWRAP_DEVICE)", ""))
    positions = [each for each in found.devices if query is None or each == found.selected]
    passed = 0
    for position in positions:
        print(f"Device {position}: {found.devices[position]}", flush=True)
        results = _test_device(position, timeout)
        for name, (verdict, detail) in results.items():
            print(f"  {name:<22}{verdict}" + (f": {detail}" if detail else ""))
        passed += all(verdict != self_tests.FAILED for verdict, _ in results.values())
        print()
    print(f"{passed} of {len(positions)} device(s) passed.")
    return 0 if passed == len(positions) else 1


def _test_device(position: str, timeout: float) -> dict[str, tuple[str, str]]:
    # Without the cache, so that the compiler is tested too.
    variables = {"CLWRAP_DEVICE": position, "CLWRAP_NO_CACHE": "1"}
    outcome = child.call(self_tests.run_all, timeout, variables)
    results = {name: (verdict, detail) for name, verdict, detail in outcome.messages}
    missing = [name for name in self_tests.TESTS if name not in results]
    if missing or outcome.failure:
        culprit, *rest = missing or ["exit"]
        results[culprit] = (self_tests.FAILED, outcome.failure or "ended the process")
        results.update(dict.fromkeys(rest, ("not run", "")))
    return results
