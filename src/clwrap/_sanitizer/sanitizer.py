"""Turning the sanitizer on and off."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from clwrap._runtime.process import sanitizers


@contextmanager
def sanitize() -> Iterator[None]:
    """Check the memory accesses of your kernels, in every thread, for the length of a `with` block.

    Each launch waits, and is tried on copies first. New memory holds NaNs, or the bytes 0xCD if
    it is of integers. `CLWRAP_SANITIZE=1` does all this for a whole program.

    Raises:
        KernelError: From a launch that would write outside its memory or to read-only memory,
            or whose result would depend on memory outside. Your memory is then as it was.

    Examples:
        >>> context = cl.Context()
        >>> queue = cl.CommandQueue(context)
        >>> x = cl.Buffer.from_array(context, [1, 2, 3], np.int32)
        >>> source = "kernel void times(global int *x, int k) { x[get_global_id(0)] *= k; }"
        >>> times = cl.Program(context, source).kernels["times"]
        >>> with cl.sanitize():
        ...     times(queue, 4, x, 10)  # one work item too many
        Traceback (most recent call last):
        clwrap.errors.KernelError: kernel 'times', parameter 'x' ... outside its 3 elements...
    """
    from clwrap._sanitizer.checks import workshops

    turn_on()
    try:
        yield
    finally:
        sanitizers.pop()
        if not sanitizers:
            for workshop in list(workshops):
                workshop.spare = []


def turn_on() -> None:
    from clwrap._sanitizer.kernels import launch_kernel  # only now, since it is slow to import

    sanitizers.append(launch_kernel)
