"""What PyInstaller cannot see: the layers that load on first use, and the kernels' sources."""

from pathlib import Path

from clwrap import _LAYERS, _SUBMODULES

_PACKAGE = Path(__file__).parents[1]

hiddenimports = [
    f"clwrap.{name}" for name in (*_LAYERS, *_SUBMODULES, "_speedups", "array._xarray")
]
datas = [
    (str(path), str(path.parent.relative_to(_PACKAGE.parent)))
    for pattern in ("*.cl", "*.h")
    for path in _PACKAGE.rglob(pattern)
]
