"""Random numbers, made on the device by Philox4x32-10."""

from clwrap.array._functions.random import Generator, default_rng

__all__ = ["Generator", "default_rng"]
