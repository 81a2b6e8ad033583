"""The exceptions and warnings of clwrap.

Mistakes in arguments raise the built-in `TypeError`, `ValueError` or `OverflowError`.
"""

from clwrap._cdef import constants as c

__all__ = [
    "BuildError",
    "BuildWarning",
    "ClosedError",
    "Error",
    "KernelError",
    "NoDeviceError",
    "OpenCLError",
    "OutOfMemoryError",
    "UnsupportedError",
    "UsageWarning",
]


class Error(Exception):
    """The base of every clwrap exception."""


class OpenCLError(Error):
    """An OpenCL call or command failed. `code` is its error, and `function` the C function."""

    code: int
    """The OpenCL error code, a negative number."""
    function: str
    """The C function that reported it."""

    def __init__(self, code: int, function: str, message: str = "") -> None:
        super().__init__(code, function, message)
        self.code = code
        self.function = function
        self._message = message

    def __str__(self) -> str:
        name = c.ERROR_NAMES.get(self.code, "an unknown error")
        summary = f"{self.function} failed with {name} ({self.code})"
        return f"{self._message} [{summary}]" if self._message else summary


class BuildError(OpenCLError):
    """A program did not compile or link. The message shows the lines at fault.

    `log` has the compiler's whole output.
    """

    log: str
    """The compiler's whole output."""

    def __init__(self, code: int, function: str, message: str = "", log: str = "") -> None:
        super().__init__(code, function, message)
        self.log = log

    def __str__(self) -> str:
        return self._message or super().__str__()


class OutOfMemoryError(OpenCLError, MemoryError):
    """An allocation is over the device's limit, or failed even after collecting garbage."""


class KernelError(Error):
    """A kernel used a bad index or, under `sanitize`, memory that is not its own."""


class ClosedError(Error):
    """An object was used after it, or the object that it belongs to, was closed."""


class UnsupportedError(Error):
    """The device or its platform lacks an optional feature."""


class NoDeviceError(Error):
    """There is no OpenCL device, or none that matches the query."""


class BuildWarning(UserWarning):
    """The OpenCL compiler warned about the source."""


class UsageWarning(UserWarning):
    """A call goes ahead, but does less than was asked, as when a trace can have no times."""
