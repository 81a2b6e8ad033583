"""A cold build of a source whose kernels take typedefs and structs, up to having the kernels.

clwrap has the compiler measure those types, and PyOpenCL does not. To time another source, such as
CLBlast's, run this file: python builds.py FILE...
"""

import sys
import uuid
import warnings
from pathlib import Path

import pyopencl
from timing import Bench, Row, check

import clwrap as cl

ROUNDS = 11

TYPES = """
typedef float real;
typedef struct { real mass; float3 at, speed; } Body;
"""
KERNEL = """
kernel void pull{0}(global Body *bodies, uint count, real softening) {{
    global Body *me = bodies + get_global_id(0);
    for (uint i = 0; i < count; i++) {{
        float3 apart = bodies[i].at - me->at;
        me->speed += apart * bodies[i].mass * pown(rsqrt(dot(apart, apart) + softening), {0});
    }}
}}
"""
SOURCE = TYPES + "".join(KERNEL.format(power) for power in range(1, 9))


def measure(bench: Bench, source: str = SOURCE) -> list[Row]:
    def unseen() -> str:
        """The source with a kernel of a new name, so that no cache has it."""
        return f"{source}\nkernel void k{uuid.uuid4().hex}(global int *x) {{ *x = 1; }}"

    def ours() -> None:
        kernels = cl.Program(bench.context, unseen()).kernels.values()
        dtypes = [each.dtype for kernel in kernels for each in kernel.parameters]
        check(source != SOURCE or all(each is not None for each in dtypes), "parameter types")

    def theirs() -> None:
        pyopencl.Program(bench.their_context, unseen()).build().all_kernels()

    seconds = bench.race({"clwrap": ours, "PyOpenCL": theirs}, 1 if bench.quick else ROUNDS)
    return [Row("builds", "cold build", seconds["clwrap"], "PyOpenCL", seconds["PyOpenCL"])]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    text = "\n".join(Path(name).read_text() for name in sys.argv[1:])
    (row,) = measure(Bench(cl.select_device(), quick=False), text or SOURCE)
    times = f"clwrap {row.seconds * 1e3:.0f} ms, PyOpenCL {row.rival_seconds * 1e3:.0f} ms"
    print(f"{times}: {row.seconds / row.rival_seconds:.2f} x the time")
