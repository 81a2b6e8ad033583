"""What PyInstaller cannot see: the layers that load on first use, and the kernels' sources."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]

hiddenimports = [f"clwrap.{path.stem}" for path in _PACKAGE.glob("[!_]*.py")]
hiddenimports += [f"clwrap.{path.parent.name}" for path in _PACKAGE.glob("*/__init__.py")]
datas = [
    (str(path), str(path.parent.relative_to(_PACKAGE.parent)))
    for pattern in ("*.cl", "*.h")
    for path in _PACKAGE.rglob(pattern)
]
