"""The build cache."""

import gc
import logging
import os
import uuid
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import posix_only, skip_on_rusticl

import clwrap as cl
from clwrap._program import build as building
from clwrap._program import cache, container

SOURCE = "kernel void answer(global int *out) { *out = 42; }"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, device):
    if device.platform.name == "Oclgrind":
        pytest.skip("builds for Oclgrind are not cached")
    monkeypatch.setenv("CLWRAP_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("CLWRAP_NO_CACHE", raising=False)
    return tmp_path / "cache"


@pytest.fixture
def build(context, caplog):
    """Build a program, and say whether it came from the cache."""
    caplog.set_level(logging.DEBUG, "clwrap")

    def build(source=SOURCE, **keywords):
        caplog.clear()
        building._built_here.clear()  # as in a new process
        program = cl.Program(context, source, **keywords)
        return program, "from the build cache" in caplog.text

    return build


@pytest.fixture
def warm(build):
    """Build until the cache has the binary: on PoCL that takes two builds."""

    def warm(source=SOURCE, **keywords):
        first, hit = build(source, **keywords)
        assert not hit
        assert any(build(source, **keywords)[1] for _ in range(2))
        return first

    return warm


def answer(program, queue):
    out = np.zeros(1, np.int32)
    program.kernels["answer"].run(queue, 1, out)
    return out[0]


def test_a_hit_is_like_a_fresh_build(build, warm, queue, caplog):
    skip_on_rusticl(queue.device, "keeps no log of a build that succeeds")
    source = """#warning careful
    typedef struct { char a; float3 b; } S;
    kernel void answer(global int *out) { *out = sizeof(S); }
    kernel void other(global const S *s) {}"""
    # NVIDIA keeps a cache of its own from run to run, whose hits have no log.
    source += f"\nkernel void k{uuid.uuid4().hex}(void) {{}}"
    with pytest.warns(cl.BuildWarning, match="<source>:1:2: warning: careful"):
        fresh = warm(source)
    parameters = fresh.kernels["other"].parameters
    gc.collect()  # or other tests' buffers could be released below, and be taken for the probe's
    with pytest.warns(cl.BuildWarning, match="<source>:1:2: warning: careful"):
        cached, hit = build(source)
    assert hit
    assert cached.kernels["other"].parameters == parameters
    assert cached.dtype("S") == cl.struct("S", a="char", b="float3")
    assert "released MemObject" not in caplog.text, "the probe ran again"
    assert cached.source == source
    assert "careful" in cached.log
    assert answer(cached, queue) == 32


def test_the_key_covers_every_input(build, warm, queue, tmp_path, monkeypatch):
    source = '#include "a.h"\nkernel void answer(global int *out) { *out = A + B; }'
    (tmp_path / "a.h").write_text("#define A 1")
    inputs = {"include_dirs": tmp_path, "defines": {"B": 10}}
    warm(source, **inputs)
    assert not build(source, **inputs, options="-cl-mad-enable")[1]
    assert answer(build(source, **inputs | {"defines": {"B": 20}})[0], queue) == 21
    with monkeypatch.context() as patch:
        patch.setenv("POCL_ANY_SETTING", "1")
        assert not build(source, **inputs)[1]
    assert build(source, **inputs)[1]
    (tmp_path / "a.h").write_text("#define A 2")
    assert answer(build(source, **inputs)[0], queue) == 12


@pytest.mark.parametrize(
    "source",
    [
        '#if 0\n#include "absent.h"\n#endif',
        "#ifdef HEADER\n#include HEADER\n#endif",
        '#if __has_include("absent.h")\n#endif',
        "#define BUILT __TIME__",
    ],
)
def test_what_cannot_be_known_is_not_cached(build, source):
    build(source)
    assert cache.usage() == (0, 0)


def test_it_can_be_turned_off(build, folder, monkeypatch):
    monkeypatch.setenv("CLWRAP_NO_CACHE", "1")
    build()
    assert not folder.exists()


def test_a_bad_entry_is_a_miss(build, warm, folder, queue):
    warm()
    (entry,) = folder.iterdir()
    good = entry.read_bytes()
    header, binaries = container.unpack(good)
    refused = container.pack(header, [b"not for this driver"])
    misplaced = container.pack(header | {"key": "another"}, binaries)
    for bad in (b"", good[:-1], good[:-1] + bytes([good[-1] ^ 1]), misplaced, refused):
        entry.write_bytes(bad)
        program, hit = build()
        assert not hit
        assert answer(program, queue) == 42
    assert build()[1]


def test_an_unusable_folder_does_not_fail_a_build(build, folder, queue):
    folder.write_text("a file is in the way")
    assert answer(build()[0], queue) == 42
    assert cache.usage() == (0, 0)


@posix_only
def test_a_full_disk_leaves_nothing_behind(build, folder, monkeypatch):
    def no_space(*paths):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "replace", no_space)
    assert list(build()[0].kernels) == ["answer"]
    assert list(folder.iterdir()) == []


@posix_only
def test_entries_are_private(build, warm, folder):
    warm()
    (entry,) = folder.iterdir()
    assert (folder.stat().st_mode & 0o777, entry.stat().st_mode & 0o777) == (0o700, 0o600)
    entry.chmod(0o666)
    assert not build()[1]


def test_the_oldest_entries_go_and_other_files_stay(build, folder, monkeypatch):
    folder.mkdir()
    (folder / "notes.clwrap").write_text("not an entry")
    old = [folder / f"{age:040x}.clwrap" for age in range(1, 5)]
    for age, path in enumerate(old):
        path.write_bytes(bytes(400_000))
        os.utime(path, (1e9 - age, 1e9 - age))
    monkeypatch.setattr(cache, "_MOST_BYTES", 1_000_000)
    monkeypatch.setattr(cache, "_WRITES_BETWEEN_TRIMS", 0)
    build()
    assert [path.exists() for path in old] == [True, True, False, False]
    assert cache.folder() == str(folder)
    assert cache.usage()[0] == cache.clear() == 3
    assert [path.name for path in folder.iterdir()] == ["notes.clwrap"]


def test_eight_processes_share_it(run_python, build, folder):
    script = f"""
        import numpy as np
        import clwrap as cl

        with cl.Context() as context:
            for _ in range(3):
                out = np.zeros(1, np.int32)
                kernel = cl.Program(context, {SOURCE!r}).kernels["answer"]
                kernel.run(cl.CommandQueue(context), 1, out)
                assert out[0] == 42
    """
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(run_python, [script] * 8))
    assert any(build()[1] for _ in range(3))
    assert all(path.name.count(".") == 1 for path in folder.iterdir())


def test_pocl_exports_no_program_whose_kernels_may_be_running(context, device, build):
    if device.platform.name != "Portable Computing Language":
        pytest.skip("only PoCL's export can crash a launch")
    for _ in range(3):
        cl.Program(context, SOURCE)
    assert [build()[1] for _ in range(2)] == [False, True]
