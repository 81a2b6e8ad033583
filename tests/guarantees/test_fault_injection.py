"""The fake driver fails each call that each step of the scenario makes, one after another.

The step must then raise a clwrap exception or give the right result, and leave no handle behind.
"""

import itertools
import logging
import sys
import traceback

import pytest
from fake_icd import FOREVER, in_subprocess
from fake_icd.scenario import STEPS, start_driver

import clwrap as cl
from clwrap._cdef import constants as c

FAULTS = {
    "once": {"code": c.CL_OUT_OF_RESOURCES},
    "for good, out of memory": {"code": c.CL_OUT_OF_HOST_MEMORY, "times": FOREVER},
}
COMMAND_FAULTS = {"after it was accepted": {"code": c.CL_OUT_OF_RESOURCES, "later": True}}

CASES = [(step, kind, (3, 1)) for step in STEPS for kind in ("cpu", "gpu")]
# These reach the entry points that only older drivers are asked for.
CASES += [("samplers", "cpu", (1, 2)), ("kernel_queries", "cpu", (3, 0))]


class Outcomes(logging.Handler):
    """Runs a step, and collects what must not happen. That includes errors on other threads."""

    def __init__(self, fake, step):
        super().__init__()
        self._fake, self._step, self._device = fake, step, cl.devices()[0]
        self._problems = []
        self.raised = 0
        logging.getLogger("clwrap").addHandler(self)
        sys.unraisablehook = lambda info: self._problems.append(f"unraisable {info.exc_value!r}")

    def emit(self, record):
        if record.exc_info and not isinstance(record.exc_info[1], cl.Error):
            self._problems.append(f"logged {record.exc_info[1]!r}")

    def problems_of_one_run(self):
        try:
            self._step(self._device)
        except cl.Error:
            self.raised += 1
        except Exception as error:
            line = traceback.extract_tb(error.__traceback__)[-1]
            self._problems.append(f"{error!r} from {line.filename}:{line.lineno}")
        self._problems += self._fake.problems()
        problems, self._problems = self._problems, []
        return problems

    def calls_of_a_clean_run(self):
        problems = self.problems_of_one_run()  # the first run fills clwrap's caches
        before = self._fake.call_counts()
        problems += self.problems_of_one_run()
        assert not problems, problems
        assert not self.raised
        return {name: self._fake.calls(name) - count for name, count in before.items()}


@pytest.mark.slow
@pytest.mark.parametrize(("step", "kind", "version"), CASES, ids=str)
@in_subprocess
def test_every_call_can_fail(step, kind, version):
    fake = start_driver(version, gpu=kind == "gpu")
    outcomes = Outcomes(fake, STEPS[step][0])
    for function, count in outcomes.calls_of_a_clean_run().items():
        faults = FAULTS | COMMAND_FAULTS if function.startswith("clEnqueue") else FAULTS
        for (fault, options), skip in itertools.product(faults.items(), range(count)):
            fake.fail(function, skip=skip, **options)
            problems = outcomes.problems_of_one_run()
            assert not problems, f"call {skip + 1} of {function} failed {fault}: {problems}"
            fake.heal()
    assert outcomes.raised, "no fault had any effect"
    outcomes.raised = 0
    outcomes.calls_of_a_clean_run()  # no fault has left clwrap broken
