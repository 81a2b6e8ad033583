"""Rewrite the manual's list of NumPy's names that the arrays lack, from the two libraries."""

import textwrap
from pathlib import Path

import numpy as np

import clwrap.array as xp

PAGE = Path(__file__).resolve().parent.parent / "docs" / "from-numpy.md"
START = "<!-- tools/missing_names.py writes the rest of this page. -->"

NAMESPACES = {
    "numpy": (np, xp),
    "ndarray": (np.ndarray, xp.ndarray),
    "ufunc": (np.ufunc, xp.add),
    "fft": (np.fft, xp.fft),
    "linalg": (np.linalg, xp.linalg),
    "lib.stride_tricks": (np.lib.stride_tricks, xp.lib.stride_tricks),
    "random": (np.random, xp.random),
    "random.Generator": (np.random.Generator, xp.random.Generator),
}
ON_SOME_SYSTEMS = {"float96", "float128", "complex192", "complex256"}  # long doubles, by their size


def missing(theirs: object, ours: object) -> list[str]:
    names = set(getattr(theirs, "__all__", dir(theirs))) - ON_SOME_SYSTEMS
    return sorted(name for name in names if not name.startswith("_") and not hasattr(ours, name))


def listing() -> str:
    major, minor, *_ = np.__version__.split(".")
    paragraphs = [START, f"Of the names in NumPy {major}.{minor}:"]
    for title, (theirs, ours) in NAMESPACES.items():
        if names := ", ".join(f"`{name}`" for name in missing(theirs, ours)):
            paragraphs.append(textwrap.fill(f"**{title}:** {names}", 100))
    return "\n\n".join(paragraphs) + "\n"


if __name__ == "__main__":
    introduction = PAGE.read_text(encoding="utf-8").partition(START)[0]
    PAGE.write_text(introduction + listing(), encoding="utf-8")
