"""Sizes in bytes: reading them, writing them and choosing which to measure."""

import re

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30

_MULTIPLES = {"": 1, "k": KIB, "m": MIB, "g": GIB}


def parse_size(text: str) -> int:
    """Read "4096", "64K" or "1.5 GiB". Every multiple is a power of 1024."""
    match = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) *(?:([kmg])i?)?b?", text.strip().lower())
    size = float(match[1]) * _MULTIPLES[match[2] or ""] if match else 0.0
    if size < 1 or not size.is_integer():
        raise ValueError(f"{text!r} is not a size: write it like 4096, 64K, 16M or 1G")
    return int(size)


def format_size(size: float) -> str:
    for unit, multiple in (("GiB", GIB), ("MiB", MIB), ("KiB", KIB)):
        if size >= multiple:
            return f"{size / multiple:.4g} {unit}"
    return f"{size:g} B"


def powers_of_two(smallest: int, largest: int) -> list[int]:
    return [1 << power for power in range(largest.bit_length()) if 1 << power >= smallest]


def ladder(smallest: int, largest: int, *, fine: bool) -> list[int]:
    """Both ends, the powers of two and, if `fine`, the midpoints where caches tend to end."""
    sizes = {smallest, largest, *powers_of_two(smallest, largest)}
    if fine:
        sizes.update(size * 3 // 2 for size in powers_of_two(16 * KIB, 256 * MIB))
    return sorted(size for size in sizes if smallest <= size <= largest)
