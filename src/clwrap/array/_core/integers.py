"""Rounding counts."""


def ceil_divide(count: int, step: int) -> int:
    return -(-count // step)


def floor_power_of_two(number: int) -> int:
    return 1 << max(number.bit_length() - 1, 0)


def ceil_power_of_two(number: int) -> int:
    return 1 << max(number - 1, 0).bit_length()
