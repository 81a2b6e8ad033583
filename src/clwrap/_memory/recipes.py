"""What the C module needs to make plain buffers and their slices by itself."""

from __future__ import annotations

import sys
from typing import Any, NamedTuple

import numpy as np

from clwrap._device.context import Context
from clwrap._driver.api import Api
from clwrap._driver.handle import releaser
from clwrap._memory.linear import WIDEST_TYPE, Grouping, pointer_kind
from clwrap._memory.values import DType
from clwrap._queue.release import Retire, when_idle
from clwrap._runtime.process import speedups

_MOST_RECIPES = 256


class Recipe(NamedTuple):
    """All that is the same for a context's buffers of one dtype. It is read by position."""

    dtype: DType
    itemsize: int
    kinds: tuple[object, ...]
    """Each `pointer_kind`, at index `2 * grouping + fits_constant`."""
    most_bytes: int
    most_constant_bytes: int
    slice_alignment: int
    create: int
    create_slice: int
    release: int
    retire: Retire | None
    api: Api
    key: object
    """Keeps alive the object whose `id` the recipe is filed under."""


def recipe_for(context: Context, dtype: DType, given: Any) -> Recipe | None:
    """The recipe for a checked dtype. The C module finds it again by what the caller has `given`.

    That goes by identity, since equal dtypes can differ in their metadata.
    """
    # A vector type adds an axis, and other ways to write a dtype, such as lists, can be changed.
    is_fixed = given is dtype or given is dtype.type or isinstance(given, str)
    key = given if is_fixed and np.dtype(given) == dtype else dtype
    recipe: Recipe | None = context._recipes.get(id(key))
    if recipe is not None or speedups is None:
        return recipe
    api, answers = context._api, (False, True)
    release = releaser(api, "MemObject")
    if not isinstance(release, int):  # releases need Python, as when they are logged
        return None
    if context._quirks.freeing_slices_crashes_enqueues:  # Python must see each sub-buffer made
        return None
    kinds = [pointer_kind(context, dtype, a, WIDEST_TYPE, b) for a in Grouping for b in answers]
    most_bytes = min(context._max_allocation, sys.maxsize)
    limits = (most_bytes, min(context._max_constant, most_bytes), context._slice_alignment)
    functions = (api.address("clCreateBuffer"), api.address("clCreateSubBuffer"), release)
    if len(context._recipes) >= _MOST_RECIPES:
        context._recipes.clear()
    recipe = context._recipes[id(key)] = Recipe(
        dtype, dtype.itemsize, tuple(kinds), *limits, *functions, when_idle(context), api, key
    )
    return recipe
