"""`autotune`, and the functions that it makes."""

from __future__ import annotations

import inspect
import numbers
import weakref
from collections.abc import Callable, Iterable, Mapping
from functools import update_wrapper
from operator import attrgetter
from types import FunctionType
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, cast

from clwrap._device.context import Context
from clwrap._kernel.kernel import Kernel
from clwrap._memory.base import Memory
from clwrap._program.source.source import Path, Structs
from clwrap._queue.queue import CommandQueue, open_state
from clwrap._runtime.locks import RLock
from clwrap._runtime.process import sanitizers
from clwrap._tuning.choices import Choices, list_choices
from clwrap._tuning.inspection import CONTAINERS, MEMORY
from clwrap._tuning.programs import Sources
from clwrap._tuning.search import Rules, Untuned
from clwrap._tuning.trials import Trials
from clwrap._tuning.tuner import Call, Tuner, Winner

P = ParamSpec("P")
R = TypeVar("R")
Tunable = Callable[Concatenate[CommandQueue, Mapping[str, Kernel], Mapping[str, Any], P], R]
_Table = dict[object, Winner]
_Describer = Callable[[Any], tuple[object, ...]]

_MOST_EXACT_CALLS = 1024

_describers: dict[type, _Describer | None] = {}
"""For each type of argument so far, what a key needs of it. `isinstance` would be slower."""


def autotune(
    source: Path | Iterable[Path],
    choices: Choices,
    *,
    tolerance: float | None = None,
    seconds: float = 10,
    options: str | Iterable[str] = "",
    defines: Mapping[str, object] | None = None,
    include_dirs: Path | Iterable[Path] = (),
    types: Structs = (),
) -> Callable[[Tunable[P, R]], TunedFunction[P, R]]:
    """Make `function(queue, kernels, choice, ...)` find its fastest choice, and use that.

    The result is called as `function(queue, ...)`. The first call for a device, for the dtypes of
    its memory and for about their shapes waits, and runs the function with each choice. Memory is
    restored after each run, so the call has the effect of one. What it finds is kept on disk.

    A choice that does not build, or that raises, is dropped. The first that runs is the reference,
    and one whose results differ from the reference's is dropped with a `UsageWarning`.

    Args:
        source: OpenCL C in a string, or a `pathlib.Path`; or a list of either.
        choices: Values for each name, as in `{"TILE": [16, 8], "RUN": [1, 2]}`, which means every
            combination. Or a list of dicts. A choice is also the program's `defines`.
        tolerance: The largest difference from the reference, relative to an element's magnitude
            plus the median magnitude. By default integers must be equal, and floats must agree in
            half of their digits. `math.inf` compares nothing.
        seconds: No new choice is started after this long.
        options: As for `Program`, and so are `defines`, `include_dirs` and `types`.

    Examples:
        >>> context = cl.Context()
        >>> queue = cl.CommandQueue(context)
        >>> source = "kernel void times(global int *x, int k) { x[get_global_id(0)] *= k; }"
        >>> @cl.autotune(source, {"GROUP": [1, 2]})
        ... def double(queue, kernels, choice, x):
        ...     kernels["times"](queue, x.size, x, 2, local_size=choice["GROUP"])
        >>> x = cl.Buffer.from_array(context, [1, 2, 3, 4], np.int32)
        >>> double(queue, x)
        >>> x.read(queue), len(double.trials)
        (array([2, 4, 6, 8], dtype=int32), 2)
    """
    sources, listed = Sources(source, options, defines, include_dirs, types), list_choices(choices)
    if both := {name for choice in listed for name in choice.values} & sources.defines.keys():
        raise ValueError(f"{min(both)!r} is in both choices and defines")
    if tolerance is not None:
        tolerance = _at_least_zero("tolerance", tolerance)
    rules = Rules(tolerance, _at_least_zero("seconds", seconds))

    def decorate(function: Tunable[P, R]) -> TunedFunction[P, R]:
        signature = _signature_for_callers(function)
        tuner = Tuner(cast(FunctionType, function), sources, listed, rules)
        return TunedFunction._new(tuner, signature)

    return decorate


def _at_least_zero(name: str, value: float) -> float:
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, got {value!r}")
    if not value >= 0:
        raise ValueError(f"{name} must be at least 0, got {value!r}")
    return float(value)


class _Winners:
    """What one function uses in one context. The context holds it, so both can be dropped."""

    def __init__(self) -> None:
        self.by_kind: _Table = {}
        self.while_sanitizing: _Table = {}


def _winners_in(context: Context) -> weakref.WeakKeyDictionary[Tuner, _Winners]:
    return weakref.WeakKeyDictionary()


class TunedFunction(Generic[P, R]):
    """A function from `autotune`. Threads can share it."""

    __name__: str
    __qualname__: str
    _tuner: Tuner
    _lock: RLock
    _by_exact_call: dict[object, weakref.ref[Winner]]  # weak, since a winner holds its context

    def __init__(self) -> None:
        raise TypeError("tuned functions are not constructed: use @cl.autotune")

    @classmethod
    def _new(cls, tuner: Tuner, signature: inspect.Signature) -> TunedFunction[P, R]:
        self = cls.__new__(cls)
        update_wrapper(self, tuner.function)
        vars(self)["__signature__"] = signature
        self._tuner, self._lock, self._by_exact_call = tuner, RLock(), {}
        return self

    @property
    def trials(self) -> Trials:
        """What was found for the device, dtypes and shapes of the latest call. Empty before one."""
        return self._tuner.trials

    def __call__(self, /, queue: CommandQueue, *args: P.args, **kwargs: P.kwargs) -> R:
        """Call the function with its fastest choice. This waits only if it has to find that."""
        state = queue._state if type(queue) is CommandQueue else open_state(queue)
        if kwargs:
            exact = _key_of([state.device_key, *kwargs], (*args, *kwargs.values()))
        else:
            exact = _key_of([state.device_key], args)
        known, tuner = self._by_exact_call.get(exact), self._tuner
        winner = known() if known else None
        if winner is None:
            found = self._find_winner(Call(tuner.function, queue, args, kwargs), exact)
            if isinstance(found, Untuned):
                return cast(R, found.value)
            winner = found
        tuner.trials = winner.trials
        result: R = tuner.function(queue, winner.kernels, winner.choice, *args, **kwargs)
        return result

    def __reduce__(self) -> str:
        return self.__qualname__  # by name, as for any function

    def __repr__(self) -> str:
        return f"<TunedFunction {self.__name__} with {len(self._tuner.choices)} choices>"

    def _find_winner(self, call: Call, exact: object) -> Winner | Untuned:
        winners = call.queue.context._helper(_winners_in).setdefault(self._tuner, _Winners())
        kind = (open_state(call.queue).device_key, call.kind)
        if kind not in winners.by_kind and sanitizers:
            return self._tune_once(call, winners.while_sanitizing, kind)
        winner = winners.by_kind.get(kind) or self._tune_once(call, winners.by_kind, kind)
        if isinstance(winner, Winner):
            if len(self._by_exact_call) >= _MOST_EXACT_CALLS:
                self._by_exact_call.clear()
            self._by_exact_call[exact] = weakref.ref(winner)
        return winner

    def _tune_once(self, call: Call, known: _Table, kind: object) -> Winner | Untuned:
        with self._lock:
            winner = known.get(kind) or self._tuner.tune(call)
            if isinstance(winner, Winner):
                known[kind] = winner
            return winner


def _key_of(start: list[object], values: Iterable[Any]) -> tuple[object, ...]:
    """`start`, then each piece of memory's dtype and shape. Every call pays for this."""
    for value in values:
        try:
            describe = _describers[type(value)]
        except KeyError:
            describe = _describers[type(value)] = _describer(type(value))
        if describe is not None:
            start += describe(value)
    return tuple(start)


def _describer(kind: type) -> _Describer | None:
    if issubclass(kind, Memory):
        return attrgetter("_dtype", "_shape")  # which skips two properties
    if issubclass(kind, MEMORY):
        return attrgetter("dtype", "shape")
    if issubclass(kind, dict):
        return lambda items: _key_of([], items.values())
    return (lambda items: _key_of([], items)) if issubclass(kind, CONTAINERS) else None


def _signature_for_callers(function: object) -> inspect.Signature:
    """A function's signature without `kernels` and `choice`. Raises if it lacks them."""
    wanted = "autotune takes a function of (queue, kernels, choice, ...)"
    if not isinstance(function, FunctionType):
        raise TypeError(f"{wanted}, made with def or lambda, got {function!r}")
    if inspect.iscoroutinefunction(function) or inspect.isgeneratorfunction(function):
        raise TypeError(f"{wanted} that does its work when called, with no async or yield")
    signature = inspect.signature(function)
    try:
        taken = list(signature.bind_partial(None, None, None).arguments)[1:]
    except TypeError:
        raise TypeError(f"{wanted}, got {function.__name__}{signature}") from None
    parameters = signature.parameters.values()
    kept = [x for x in parameters if x.name not in taken or x.kind is x.VAR_POSITIONAL]
    return signature.replace(parameters=kept)
