"""Builds the optional C extension. Everything else is in pyproject.toml."""

import os
from glob import glob

from setuptools import Extension, setup

speedups = Extension(
    "clwrap._speedups",
    sorted(glob("src/clwrap/_csrc/*.c")),
    depends=sorted(glob("src/clwrap/_csrc/*.h")),
    optional=True,
)
wanted = os.environ.get("CLWRAP_NO_SPEEDUPS", "") in ("", "0")

setup(ext_modules=[speedups] if wanted else [])
