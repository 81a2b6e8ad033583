"""Build every GPU kernel with AMD's compiler, and check that the benchmarks' need no scratch.

Scratch is device memory that stands in for registers, and is far slower. No GPU is needed, only
Debian's clang-15 and rocm-device-libs. The arrays plan for an AMD GPU's limits, and keep their
memory on the device that CLWRAP_DEVICE chooses.
"""

import argparse
import re
import runpy
import subprocess
import sys
from collections import defaultdict
from functools import cached_property
from itertools import product
from types import SimpleNamespace
from typing import Any
from unittest import mock

import build_kernels

import clwrap as cl
import clwrap.array as xp
from clwrap._driver.quirks import Quirks
from clwrap._program.source.includes import OWN_HEADERS
from clwrap.array._codegen.corrections import prelude_for
from clwrap.array._codegen.template import KernelSource
from clwrap.array._core.limits import Limits
from clwrap.array._dispatch import downloads
from clwrap.array._planning import caches

BENCHMARKS = build_kernels.EXAMPLES / "array_speed"

PROCESSORS = ("gfx906", "gfx1030")  # with waves of 64 and of 32
COMPILER = [
    *("clang-15", "-x", "cl", "-cl-std=CL1.2", "-target", "amdgcn-amd-amdhsa", "-O3", "-w", "-S"),
    "--rocm-device-lib-path=/usr/lib/x86_64-linux-gnu/amdgcn/bitcode",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    *("-I", OWN_HEADERS),
]

# As much of a Radeon VII as the planners and the benchmarks ask about.
GPU: Any = SimpleNamespace(
    type=cl.DeviceType.GPU,
    extensions={"cl_khr_fp64"},
    max_compute_units=60,
    max_work_group_size=256,
    max_work_item_sizes=(1024, 1024, 1024),
    max_parameter_size=1024,
    local_mem_size=64 << 10,
    single_fp_config=cl.FloatConfig.CORRECTLY_ROUNDED_DIVIDE_SQRT,
    _is_cpu=False,
    _quirks=Quirks("AMD Accelerated Parallel Processing", is_cpu=False),
)


class Recorder:
    """Takes the place of the arrays' builds, to note which kernels they launch."""

    def __init__(self) -> None:
        self.launched: set[KernelSource] = set()
        self.runs_kernels = False
        self.build_here = caches._build

    def build(self, context: cl.Context, device: cl.Device, source: KernelSource) -> Any:
        kernel = RecordedKernel(self, context, device, source)
        return SimpleNamespace(kernel=kernel, fits_group=True, fits_local_memory=True)


class RecordedKernel:
    def __init__(
        self, recorder: Recorder, context: cl.Context, device: cl.Device, source: KernelSource
    ) -> None:
        self.recorder, self.context, self.device, self.source = recorder, context, device, source

    @cached_property
    def real(self) -> cl.Kernel:
        return self.recorder.build_here(self.context, self.device, self.source).kernel

    def submit(self, *arguments: object) -> None:
        self.recorder.launched.add(self.source)
        if self.recorder.runs_kernels:
            self.real.submit(*arguments)


class ResultNeeded(Exception):
    """What a row launches next may depend on what its kernels have computed."""


def kernels_of_row(row: Any, library: Any, recorder: Recorder) -> set[KernelSource]:
    """The rows have a GPU's sizes, so their kernels run only if the host reads a result."""
    recorder.launched = set()
    refuse = mock.Mock(side_effect=ResultNeeded)
    try:
        with mock.patch.multiple(downloads, read_small=refuse, elements_of=refuse):
            row.prepare(library)()
    except ResultNeeded:
        with mock.patch.object(recorder, "runs_kernels", True):
            row.prepare(library)()
    library.finish()
    return recorder.launched


def benchmark_kernels(
    device: cl.Device, recorder: Recorder, tables: list[str]
) -> dict[KernelSource, list[str]]:
    """Each kernel that array_speed would launch on a GPU, with the labels of its rows."""
    sys.path.insert(0, str(BENCHMARKS))
    speed = runpy.run_path(str(BENCHMARKS / "__main__.py"))
    plain, fused = (speed["MAKERS"][name](device) for name in ("clwrap", "fused"))
    labels = defaultdict(list)
    for table in tables or ["main", *speed["TABLES"]]:
        for row in speed["rows_for"](argparse.Namespace(table=table, quick=False), GPU, []):
            for library in (plain, fused) if table == "programs" else (plain,):
                for source in kernels_of_row(row, library, recorder):
                    labels[source].append(row.label)
        xp.free_unused_memory(device)
        print(f"{len(labels)} kernels after the table {table!r}", flush=True)
    return labels


def scratch_bytes(name: str, text: str, processor: str, *options: str) -> int:
    """Build a program. Returns the most scratch that a work item of any of its kernels needs."""
    command = [*COMPILER, *options, f"-mcpu={processor}", "-o", "-", "-"]
    result = subprocess.run(command, input=text, capture_output=True, encoding="utf-8")
    if result.returncode:
        sys.exit(f"{name} does not build for {processor}:\n{result.stderr}")
    return max(map(int, re.findall(r"\.private_segment_fixed_size: +(\d+)", result.stdout)))


def other_kernels(context: cl.Context, recorder: Recorder) -> set[KernelSource]:
    recorder.launched = set()
    queue = cl.CommandQueue(context)
    build_kernels.use_arrays(queue, for_cpu=False)
    build_kernels.use_elementwise_functions(queue)
    build_kernels.use_without_doubles(cl.CommandQueue(context))
    return recorder.launched


def build_examples(context: cl.Context) -> int:
    programs = list(build_kernels.example_programs(context))
    for program, processor in product(programs, PROCESSORS):
        pieces = program._source.pieces  # its macros, its structs and its file
        text, last = "\n".join(piece.text for piece in pieces), pieces[-1]
        scratch_bytes(last.name, text, processor, f"-I{last.folder or '.'}")
    return len(programs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help="only these of array_speed, such as main or fft")
    tables = parser.parse_args().tables

    context, recorder, limits = cl.Context(), Recorder(), Limits.of(GPU)
    caches._build, Limits.of = recorder.build, lambda device: limits
    rows_of = benchmark_kernels(context.devices[0], recorder, tables)
    others = set() if tables else other_kernels(context, recorder) - rows_of.keys()
    count = len(rows_of) + len(others) + (0 if tables else build_examples(context))

    prelude, spills = prelude_for([GPU]), 0
    for source, processor in product([*rows_of, *others], PROCESSORS):
        nbytes = scratch_bytes(source.name, prelude + source.text, processor)
        if nbytes and source in rows_of:
            spills += 1
            rows = "; ".join(dict.fromkeys(rows_of[source]))
            print(f"{source.name} needs {nbytes} bytes of scratch on {processor}: {rows}")
    if spills:
        sys.exit("A benchmark's kernel needs scratch.")
    print(f"{count} programs build. The {len(rows_of)} of the benchmarks need no scratch.")


if __name__ == "__main__":
    main()
