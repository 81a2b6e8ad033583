"""What some code costs, counted and never timed."""

import gc
import sys
import warnings
from contextlib import contextmanager
from unittest import mock

import clwrap as cl


@contextmanager
def commands():
    """A list that has the names of the block's commands once it has ended."""
    names = []
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "the trace counts")  # names need no profiling
        with cl.trace() as trace:
            yield names
    names += [command.name for command in trace.commands]


@contextmanager
def builds():
    """A list that gets an entry for each program that the block builds."""
    build = cl.Program.__init__
    with mock.patch.object(cl.Program, "__init__", autospec=True, side_effect=build) as spy:
        yield spy.call_args_list


def python_calls(function, *arguments):
    count = 0

    def profile(frame, event, argument):
        nonlocal count
        count += event == "call"

    gc.disable()  # a collection would run the finalizers of other tests' objects
    sys.setprofile(profile)
    try:
        function(*arguments)
    finally:
        sys.setprofile(None)
        gc.enable()
    return count
