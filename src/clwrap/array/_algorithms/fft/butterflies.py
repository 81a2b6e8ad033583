"""Straight-line code for the transform of a few values in registers."""

from __future__ import annotations

import math
from functools import cache

from clwrap.array._algorithms.fft.factors import PRIMES
from clwrap.array._algorithms.fft.tables import roots


@cache
def butterfly_source(radix: int, *, is_double: bool) -> str:
    """The function `dft<radix>`, which transforms an array of `Complex` in place."""
    code = _Code("" if is_double else "f")
    results = code.dft([code.let(f"v[{q}]") for q in range(radix)])
    lines = [*code.lines, *(f"v[{q}] = {name};" for q, name in enumerate(results))]
    return "\n    ".join([f"INLINE void dft{radix}(Complex *v) {{", *lines]) + "\n}\n"


class _Code:
    """Each method takes the names of variables, and gives those of its results."""

    def __init__(self, suffix: str) -> None:
        self.lines: list[str] = []
        self._suffix = suffix

    def let(self, value: str) -> str:
        name = f"t{len(self.lines)}"
        self.lines.append(f"Complex {name} = {value};")
        return name

    def dft(self, x: list[str]) -> list[str]:
        n = len(x)
        if n == 1:
            return x
        if n == 2:
            return [self.let(f"{x[0]} + {x[1]}"), self.let(f"{x[0]} - {x[1]}")]
        if n in PRIMES:
            return self._of_odd_prime(x)
        prime = next(each for each in PRIMES if n % each == 0)
        power = math.gcd(n, prime**n)
        if power < n:
            return self._good_thomas(x, power, n // power)
        return self._cooley_tukey(x, 4 if n % 8 == 0 else prime)

    def _cooley_tukey(self, x: list[str], count: int) -> list[str]:
        n, length = len(x), len(x) // count
        rows = [self.dft(x[i::count]) for i in range(count)]
        columns = [
            self.dft([self._turned(rows[i][k], i * k, n) for i in range(count)])
            for k in range(length)
        ]
        return [columns[k % length][k // length] for k in range(n)]

    def _good_thomas(self, x: list[str], count: int, length: int) -> list[str]:
        """Two factors without a common divisor need no twiddles."""
        n = len(x)
        rows = [
            self.dft([x[(i * length + j * count) % n] for j in range(length)]) for i in range(count)
        ]
        columns = [self.dft([row[k] for row in rows]) for k in range(length)]
        return [columns[k % length][k % count] for k in range(n)]

    def _of_odd_prime(self, x: list[str]) -> list[str]:
        """Pairs each input, and each output, with its mirror image."""
        n, half = len(x), range(1, len(x) // 2 + 1)
        sums = [self.let(f"{x[j]} + {x[-j]}") for j in half]
        gaps = [self.let(f"{x[j]} - {x[-j]}") for j in half]
        results = [self.let(" + ".join([x[0], *sums]))] * n
        for k in half:
            factors = roots([j * k for j in half], n)
            even = self.let(f"{x[0]} + {self._dot(factors.real.tolist(), sums)}")
            odd = self.let(f"times_i({self._dot(factors.imag.tolist(), gaps)})")
            results[k], results[-k] = self.let(f"{even} + {odd}"), self.let(f"{even} - {odd}")
        return results

    def _dot(self, factors: list[float], names: list[str]) -> str:
        terms = zip(factors, names, strict=True)
        return " + ".join(f"{factor!r}{self._suffix} * {name}" for factor, name in terms)

    def _turned(self, name: str, power: int, order: int) -> str:
        if power == 0:
            return name
        if 4 * power == order:
            return self.let(f"-times_i({name})")
        root, suffix = complex(roots(power, order)), self._suffix
        return self.let(f"turned({name}, (Point)({root.real!r}{suffix}, {root.imag!r}{suffix}))")
