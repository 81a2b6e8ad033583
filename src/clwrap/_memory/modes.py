"""What kernels may do with memory."""

from typing import Literal

from clwrap._cdef import constants as c

Mode = Literal["r", "w", "rw"]

_FLAGS: dict[Mode, int] = {
    "r": c.CL_MEM_READ_ONLY,
    "w": c.CL_MEM_WRITE_ONLY,
    "rw": c.CL_MEM_READ_WRITE,
}


def check_mode(mode: Mode) -> None:
    if not isinstance(mode, str) or mode not in _FLAGS:
        raise ValueError(f"mode must be 'r', 'w' or 'rw', got {mode!r}")


def flags_for(mode: Mode) -> int:
    check_mode(mode)
    return _FLAGS[mode]


def mode_of(flags: int) -> Mode:
    return next((mode for mode, flag in _FLAGS.items() if flags & flag), "rw")
