"""The language of `einsum`, and the order in which to multiply its operands."""

from __future__ import annotations

import itertools
import operator
import string
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from clwrap.array._algorithms.gemm.grouping import Lengths, size_of
from clwrap.array._core.layout import Shape
from clwrap.array._functions.contraction import labels

_LETTERS = string.ascii_uppercase + string.ascii_lowercase
_MOST_FOR_SEARCH = 7  # operands. The search for the best order takes three times longer for each.


class Step(NamedTuple):
    """Makes one more operand from one or two, which no later step uses."""

    operands: tuple[int, ...]
    terms: tuple[str, ...]
    """The labels of their axes, and then those of the result's."""


def spelled(sublist: Iterable[Any]) -> str:
    """The subscripts that a list of integers and ellipses stands for."""
    letters = []
    for each in sublist:
        if each is Ellipsis:
            letters.append("...")
        elif 0 <= operator.index(each) < len(_LETTERS):
            letters.append(_LETTERS[each])
        else:
            raise ValueError(f"a subscript must be from 0 to {len(_LETTERS) - 1}, got {each}")
    return "".join(letters)


def _letters(term: str) -> str:
    letters = term.replace("...", "", 1).replace(" ", "")
    if not set(letters) <= set(_LETTERS):
        raise ValueError(f"the subscripts {term!r} may have only letters, and one '...'")
    return letters


def _parse(subscripts: str, shapes: Sequence[Shape]) -> tuple[list[str], str]:
    """A label for each axis of each operand, and of the result."""
    inputs, arrow, output = subscripts.partition("->")
    terms = inputs.split(",")
    if len(terms) != len(shapes):
        raise ValueError(f"{subscripts!r} is for {len(terms)} operands, got {len(shapes)}")
    unnamed = [len(shape) - len(_letters(term)) for term, shape in zip(terms, shapes, strict=True)]
    broadcast = labels(max(unnamed))
    for number, count in enumerate(unnamed):
        term = terms[number]
        if count < 0 or (count and "..." not in term):
            raise ValueError(f"the subscripts {term!r} do not fit shape {shapes[number]}")
        terms[number] = term.replace("...", broadcast[len(broadcast) - count :]).replace(" ", "")
    if not arrow:
        return terms, broadcast + "".join(x for x in _LETTERS if inputs.count(x) == 1)
    for letter in _letters(output):
        if letter not in inputs or output.count(letter) > 1:
            raise ValueError(f"{letter!r} must be in an input of {subscripts!r}, and once after ->")
    if broadcast and "..." not in output:
        raise ValueError(f"the output of {subscripts!r} needs a '...' for the unnamed axes")
    return terms, output.replace("...", broadcast).replace(" ", "")


def _lengths(terms: Sequence[str], shapes: Sequence[Shape]) -> Lengths:
    lengths: Lengths = {}
    for term, shape in zip(terms, shapes, strict=True):
        for label, length in zip(term, shape, strict=True):
            if length != shape[term.index(label)]:
                raise ValueError(f"the axes {label!r} of shape {shape} differ, so have no diagonal")
            if lengths.get(label, 1) == 1:
                lengths[label] = length
            elif length not in (1, lengths[label]):
                name = label if label in _LETTERS else "..."
                raise ValueError(
                    f"the lengths {lengths[label]} and {length} of {name!r} do not broadcast, in "
                    f"shapes {' and '.join(map(str, shapes))}"
                )
    return lengths


@lru_cache(maxsize=1024)
def steps_of(subscripts: str, shapes: tuple[Shape, ...]) -> list[Step]:
    """The last step gives the result."""
    terms, output = _parse(subscripts, shapes)
    lengths = _lengths(terms, shapes)
    if len(terms) == 1:
        return [Step((0,), (terms[0], output))]
    # Only these labels cost anything. The operands that no step has used yet are the keys.
    varying = {
        number: frozenset(x for x, length in zip(term, shapes[number], strict=True) if length != 1)
        for number, term in enumerate(terms)
    }
    steps: list[Step] = []

    def add_step(*operands: int) -> None:
        own = frozenset().union(*[varying.pop(number) for number in operands])
        kept = own & frozenset(output).union(*varying.values())
        inputs = [terms[number] for number in operands]
        varying[len(terms)] = kept
        terms.append("".join(x for x in dict.fromkeys(output + "".join(inputs)) if x in kept))
        steps.append(Step(operands, (*inputs, terms[-1])))

    uses = Counter(itertools.chain(output, *varying.values()))
    for number, own in list(varying.items()):
        if any(uses[label] == 1 for label in own):
            add_step(number)
    while len(varying) > 1:
        choose = _best_pair if len(varying) <= _MOST_FOR_SEARCH else _greedy_pair
        add_step(*choose(varying, output, lengths))
    operands, (left, right, _) = steps.pop()
    return [*steps, Step(operands, (left, right, output))]


def _greedy_pair(terms: dict[int, frozenset[str]], output: str, lengths: Lengths) -> Sequence[int]:
    """Of those with a label in common, the two whose product frees the most memory."""
    uses = Counter(itertools.chain(output, *terms.values()))

    def cost(pair: tuple[int, int]) -> tuple[bool, int]:
        a, b = terms[pair[0]], terms[pair[1]]
        kept = [label for label in a | b if uses[label] > (label in a) + (label in b)]
        return a.isdisjoint(b), size_of(kept, lengths) - size_of(a, lengths) - size_of(b, lengths)

    return min(itertools.combinations(terms, 2), key=cost)


def _best_pair(terms: dict[int, frozenset[str]], output: str, lengths: Lengths) -> Sequence[int]:
    """The first two of the order with the fewest multiplications in all."""

    @cache
    def kept(group: tuple[int, ...]) -> frozenset[str]:
        own = frozenset().union(*[terms[number] for number in group])
        return own & frozenset(output).union(*[terms[n] for n in terms if n not in group])

    @cache
    def best(group: tuple[int, ...]) -> tuple[int, tuple[int, ...]]:
        """What the product of some operands costs, and the two to begin with."""
        if len(group) == 1:
            return 0, ()
        choices = []
        for count in range(1, len(group) // 2 + 1):
            for some in itertools.combinations(group, count):
                others = tuple([number for number in group if number not in some])
                work = size_of(kept(some) | kept(others), lengths) + best(some)[0] + best(others)[0]
                choices.append((work, best(others)[1] or group))
        return min(choices)

    return best(tuple(terms))[1]
