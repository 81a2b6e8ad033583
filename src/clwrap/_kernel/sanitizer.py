"""Whether `cl.sanitize`, which stands above this layer, takes over launches."""

from clwrap._runtime.process import sanitizers


def is_on() -> bool:
    return bool(sanitizers)
