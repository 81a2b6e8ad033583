"""Build the sdist and the wheel from the tracked files, and use them as a new user would.

It needs git, a C compiler, an OpenCL driver of the system's, and the `dev` extra.
"""

import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import venv
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

SDIST_FOLDERS = ("docs/", "examples/", "src/", "tests/", "tools/")
SDIST_FILES = {"CHANGELOG.md", "LICENSE", "README.md"}
SDIST_FILES |= {"MANIFEST.in", "mkdocs.yml", "pyproject.toml", "setup.py"}
SDIST_METADATA = r"PKG-INFO|setup\.cfg|src/clwrap\.egg-info/.*"
WHEEL_METADATA = r"clwrap-[^/]+\.dist-info/.*"
C_MODULE = r"clwrap/_speedups\.[^/]*(so|pyd)"

# These would make the new environments depend on the one that runs this script.
DROPPED_VARIABLES = ("PYTHONPATH", "CLWRAP_DEVICE", "CLWRAP_NO_SPEEDUPS")

DESCRIBE_INSTALLATION = """
import importlib.util, sys, clwrap, clwrap.gl, clwrap.interop
assert clwrap.__file__.startswith(sys.prefix), clwrap.__file__
print("with" if importlib.util.find_spec("clwrap._speedups") else "without")
"""

# Each of these needs templates or headers from a folder of its own.
USE_KERNEL_FILES = '''
import numpy as np, clwrap as cl, clwrap.array as xp
from clwrap.array.testing import assert_allclose

a = np.float32([[4, 1, 0, 2], [1, 5, 1, 0], [0, 2, 6, 1], [1, 0, 1, 7]])
x = xp.asarray(a)
assert_allclose(xp.fft.rfft(x), np.fft.rfft(a), atol=1e-4)
assert_allclose(xp.linalg.solve(x, x), np.eye(4), atol=1e-4)

weights = np.exp(-0.5 * np.arange(-4, 5) ** 2)
blurred = np.convolve(np.pad(a[0], 4, "symmetric"), weights / weights.sum(), "valid")
assert_allclose(xp.ndimage.gaussian_filter(x[0], 1), blurred, atol=1e-4)

source = """#include <clwrap/array.h>
kernel void clear(ARRAY1(float, x)) { AT1(x, get_global_id(0)) = 0; }"""
clear = cl.Program(x.device.context, source).kernels["clear"]
clear(x.device, 4, x[:, 1])
assert_allclose(x, a * [1, 0, 1, 1])
try:
    clear(x.device, 5, x[:, 1]).wait()
except cl.KernelError:
    print("an FFT, a solve, a filter and a checked kernel work")
else:
    raise AssertionError("the kernel's index was not checked")
'''


def run(*command: str | Path, cwd: Path, **variables: str) -> str:
    kept = {name: value for name, value in os.environ.items() if name not in DROPPED_VARIABLES}
    result = subprocess.run(
        command, cwd=cwd, env={**kept, **variables}, capture_output=True, text=True, timeout=600
    )
    if result.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def copy_tracked_files(target: Path) -> set[str]:
    """Make a new repository of the tracked files, as they are in the working tree."""
    listed = run("git", "ls-files", "-z", cwd=ROOT).split("\0")
    names = {name for name in listed if (ROOT / name).is_file()}
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(ROOT / name, target / name)
    settings = ("-c", "user.name=clwrap", "-c", "user.email=", "-c", "commit.gpgsign=false")
    run("git", "init", cwd=target)
    run("git", "add", "--force", ".", cwd=target)
    run("git", *settings, "commit", "--message", "Copy the tracked files", cwd=target)
    return names


def compare(archive: Path, found: set[str], expected: set[str], generated: str) -> None:
    problems = [f"lacks {name}" for name in sorted(expected - found)]
    strays = [name for name in sorted(found - expected) if not re.fullmatch(generated, name)]
    problems += [f"has the stray file {name}" for name in strays]
    if problems:
        sys.exit("\n".join(f"{archive.name} {problem}" for problem in problems))
    print(f"{archive.name} has the right {len(found)} files", flush=True)


def check_sdist(sdist: Path, tracked: set[str]) -> None:
    with tarfile.open(sdist) as archive:
        found = {member.name.partition("/")[2] for member in archive if member.isfile()}
    expected = {name for name in tracked if name in SDIST_FILES or name.startswith(SDIST_FOLDERS)}
    required = {"src/clwrap/_csrc/module.c", "src/clwrap/py.typed", "LICENSE"}
    compare(sdist, found, expected | required, SDIST_METADATA)


def check_wheel(wheel: Path, tracked: set[str]) -> None:
    with zipfile.ZipFile(wheel) as archive:
        found = set(archive.namelist())
    sources = {name.removeprefix("src/") for name in tracked if name.startswith("src/")}
    expected = {name for name in sources if "/_csrc/" not in name} | {"clwrap/py.typed"}
    compare(wheel, found, expected, f"{WHEEL_METADATA}|{C_MODULE}")


def readme_programs() -> str:
    """A kernel's launch and arrays, which need the package's kernel sources."""
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    programs = "\n".join(re.findall(r"^```python\n(.*?)^```", readme, re.MULTILINE | re.DOTALL))
    assert "cl.Program" in programs and "clwrap.array" in programs
    return programs


def install_and_run(folder: Path, requirement: str, compiler: bool) -> None:
    """Install into a new environment, which gets nothing but the declared dependencies."""
    venv.create(folder / "venv", symlinks=os.name != "nt")
    scripts = folder / "venv" / ("Scripts" if os.name == "nt" else "bin")
    python = scripts / ("python.exe" if os.name == "nt" else "python")
    pip = (sys.executable, "-m", "pip", "--python", str(python))
    variables = {} if compiler else {"CC": "/bin/false"}
    run(*pip, "install", "--no-compile", requirement, cwd=folder, **variables)

    c_module = run(python, "-c", DESCRIBE_INSTALLATION, cwd=folder).strip()
    if (c_module == "with") != compiler:
        sys.exit(f"from the {folder.name}, clwrap was installed {c_module} its C module")
    (folder / "first.py").write_text(readme_programs() + USE_KERNEL_FILES, encoding="utf-8")
    output = run(python, "first.py", cwd=folder, CLWRAP_CACHE_DIR=str(folder / "cache"))
    run(scripts / "clwrap", "info", cwd=folder)
    print(f"from the {folder.name}, {c_module} the C module: {output.splitlines()[-1]}", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="clwrap-package-") as name:
        work = Path(name).resolve()
        source, dist = work / "source", work / "dist"
        tracked = copy_tracked_files(source)
        with ThreadPoolExecutor(2) as pool:
            git_url = f"git+{source.as_uri()}"
            installs = [pool.submit(install_and_run, work / "repository", git_url, True)]

            run(sys.executable, "-m", "build", "--outdir", dist, cwd=source)
            (sdist,), (wheel,) = dist.glob("*.tar.gz"), dist.glob("*.whl")
            run(sys.executable, "-m", "twine", "check", "--strict", sdist, wheel, cwd=work)
            check_sdist(sdist, tracked)
            check_wheel(wheel, tracked)

            installs.append(pool.submit(install_and_run, work / "sdist", str(sdist), False))
            installs.append(pool.submit(install_and_run, work / "wheel", str(wheel), True))
            for install in installs:
                install.result()


if __name__ == "__main__":
    main()
