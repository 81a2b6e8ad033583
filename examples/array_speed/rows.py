"""What every table is made of: rows of work, and the ways in which their results must agree."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from libraries import Library

Call = Callable[[], Any]
Agreement = Callable[[Any, Any], bool]


def equal(result: Any, reference: Any) -> bool:
    return np.array_equal(result, reference)


def close(result: Any, reference: Any) -> bool:
    return np.allclose(result, reference, rtol=2e-3, atol=0)


def close_on_average(result: Any, reference: Any) -> bool:
    """For programs with thresholds, at which rounding sends a few elements the other way."""
    return bool(np.mean(abs(result - reference)) <= 1e-3 * np.mean(abs(reference)))


def uniform_too(result: Any, reference: Any) -> bool:
    """For random numbers, of which each library has its own."""
    return bool(abs(result.mean() - 0.5) < 2 / np.sqrt(result.size))


class Row(NamedTuple):
    label: str
    prepare: Callable[[Library], Call | None]
    """Uploads the inputs and returns the call to time, or None if the library cannot do it."""
    agree: Agreement
    passes: float = 0
    """How many arrays of the inputs' size it must at least read or write."""
    long_sum: bool = False
    """NumPy may add float32 one by one here, until its total stops growing."""
