"""Importing one module as soon as the program has imported another."""

from __future__ import annotations

import sys
import warnings
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


def import_after(leader: str, follower: str) -> None:
    """Import `follower` now if `leader` is there, or else at the end of `leader`'s import."""
    finder = _Finder(leader, follower)
    sys.meta_path.insert(0, finder)
    if sys.modules.get(leader) is not None:
        finder.follow()


class _Finder:
    """It finds nothing itself, and only adds a step to the loader that another finder gives."""

    def __init__(self, leader: str, follower: str) -> None:
        self._leader, self._follower = leader, follower

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name != self._leader:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (each.find_spec(name, path, target) for each in later if hasattr(each, "find_spec"))
        spec = next(filter(None, specs), None)
        if spec is not None and spec.loader is not None:
            spec.loader = _Loader(spec.loader, self)  # type: ignore[assignment]
        return spec

    def follow(self) -> None:
        try:
            # Unlike `import_module`, this allows for a thread that imports it and waits for this.
            __import__(self._follower)
        except (ImportError, AttributeError) as error:  # which must not break the leader's import
            message = f"clwrap's arrays cannot work with this version of {self._leader}: {error}"
            warnings.warn(message, RuntimeWarning, stacklevel=2)


class _Loader:
    def __init__(self, loader: Any, finder: _Finder) -> None:
        self._loader, self._finder = loader, finder

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = module.__spec__.loader = self._loader  # type: ignore[union-attr]
        self._loader.exec_module(module)
        self._finder.follow()
