"""Builds the optional C extension. Everything else is in pyproject.toml."""

import os

from setuptools import Extension, setup

speedups = Extension(
    "clwrap._speedups",
    [f"src/clwrap/_speedups{part}.c" for part in ("", "_calls", "_events")],
    depends=["src/clwrap/_speedups.h"],
    optional=True,
)
wanted = os.environ.get("CLWRAP_NO_SPEEDUPS", "") in ("", "0")

setup(ext_modules=[speedups] if wanted else [])
