"""The C module repeats some of Python's rules: for numbers, for work sizes and for new buffers.

Calling a kernel goes through the C module first. `Kernel.__call__`, taken from the class, is the
Python path alone. The two must accept the same launches, and give the same results.
"""

import math
from functools import partial

import numpy as np
import pytest
from helpers import require
from hypothesis import given, settings
from hypothesis import strategies as st

import clwrap as cl

TYPES = ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float", "double"]
STORE = "kernel void store_{0}(global uchar *out, {0} value) {{ *(global {0} *)out = value; }}\n"
RANGES = """
void report(global uint *out) {
    for (int i = 0; i < 3; i++)
        if (get_global_id(i) != get_global_offset(i)) return;
    for (int i = 0; i < 3; i++) {
        out[i] = get_global_size(i);
        out[3 + i] = get_global_offset(i);
        out[6 + i] = get_local_size(i);
    }
}
kernel void any_group(global uint *out) { report(out); }
kernel __attribute__((reqd_work_group_size(4, 2, 1))) void fixed(global uint *out) { report(out); }
"""

LARGEST_FLOAT = float(np.finfo(np.float32).max)
EDGES = [sign * 2**bits + step for bits in (0, 7, 8, 15, 16, 31, 32, 63, 64, 128, 1024)
         for sign in (1, -1) for step in (-1, 0, 1)]  # fmt: skip
NUMBERS = st.one_of(
    st.sampled_from(EDGES),
    st.sampled_from([LARGEST_FLOAT, math.nextafter(LARGEST_FLOAT, math.inf), 2.0**128, -0.0]),
    st.floats(),
    st.booleans(),
    st.integers(-(2**63), 2**63 - 1).map(np.int64),
    st.integers(0, 2**64 - 1).map(np.uint64),
    st.floats(width=32).map(np.float32),
)


@pytest.fixture(scope="module")
def program(context, device):
    types = TYPES if device.double_fp_config else TYPES[:-1]
    return cl.Program(context, "".join(map(STORE.format, types)) + RANGES)


def outcomes(kernel, queue, out, size, *arguments, **options):
    """What each path does with a launch: its result's bytes, or its error."""
    for launch in (cl.Kernel.__call__, lambda *rest, **named: kernel(*rest[1:], **named)):
        out.fill(queue, 0)
        try:
            launch(kernel, queue, size, out, *arguments, **options)
        except (TypeError, ValueError, OverflowError, cl.OpenCLError) as error:
            yield type(error), str(error)
        else:
            yield out.read(queue).tobytes()


@settings(max_examples=120)
@given(value=NUMBERS)
def test_both_paths_take_the_same_numbers(context, queue, program, value):
    out = cl.Buffer(context, 8, np.uint8)
    for name, kernel in program.kernels.items():
        if name.startswith("store"):
            kernel(queue, 1, out, 0)  # the C module takes a kind of buffer once Python has
            in_python, in_c = outcomes(kernel, queue, out, 1, value)
            assert in_python == in_c, name


@settings(max_examples=150)
@given(name=st.sampled_from(["any_group", "fixed"]), data=st.data())
def test_both_paths_take_the_same_work_sizes(context, device, queue, program, name, data):
    count = data.draw(st.integers(1, 3))

    def ranges(*values):
        side = st.sampled_from(values)
        return st.one_of(*[st.tuples(*[side] * count)] * 4, side, st.tuples(*[side] * 4))

    kernel, out = program.kernels[name], cl.Buffer(context, 9, np.uint32)
    kernel(queue, (4, 2), out, local_size=(4, 2))
    too_wide = 2 * device.max_work_group_size
    # Few distinct groups, since some drivers compile the kernel again for each.
    groups = [(4, 2, 1)[:count], (1, 1, 1)[:count], (3, 0, 1)[:count], (too_wide, 1, 1)[:count]]
    local_size = data.draw(st.sampled_from([*groups, -1, None if name == "fixed" else 1]))
    size = data.draw(ranges(4, 8, 2, 6, 1, 0, -1, 2**64))
    offset = data.draw(st.none() | ranges(0, 5, -1, 2**63 - 1))
    in_python, in_c = outcomes(kernel, queue, out, size, local_size=local_size, offset=offset)
    assert in_python == in_c


POINTERS = """
kernel void plain(global uchar *out, global float *x) { *(global float *)out = *x; }
kernel void triples(global uchar *out, global float3 *x) { *(global float *)out = x->x; }
kernel void fixed(global uchar *out, constant float *x) { *(global float *)out = *x; }
"""


@pytest.fixture(scope="module")
def pointer_kernels(context):
    require(context, "OpenCL 3.0")  # for `properties`, which only the Python path takes
    return cl.Program(context, POINTERS).kernels.values()


@settings(max_examples=80)
@given(
    shape=st.lists(st.sampled_from([1, 3, 4, 32, 256]), min_size=1, max_size=2).map(tuple),
    dtype=st.sampled_from([np.float32, "f4", np.int32]),
    index=st.integers(-5, 40) | st.slices(40) | st.sampled_from([slice(32, None), slice(None)]),
)
def test_both_paths_make_the_same_buffers(context, queue, pointer_kernels, shape, dtype, index):
    values = np.arange(math.prod(shape), dtype=dtype).reshape(shape)
    out = cl.Buffer(context, 4, np.uint8)

    def observed(**options):
        buffer = cl.Buffer(context, shape, dtype, **options)
        buffer.write(queue, values)
        try:
            # Only the Python path takes a tuple of indices.
            view = buffer[(index,) if options else index]
        except (IndexError, ValueError) as error:
            return str(error)
        seen = [repr(view), view.nbytes, view.read(queue).tolist()]
        for kernel in pointer_kernels if view.size else ():
            # C comes first here, so that it makes the argument that Python then checks.
            for launch in (kernel, partial(cl.Kernel.__call__, kernel)):
                try:
                    launch(queue, 1, out, view)
                    seen.append(out.read(queue).tobytes())
                except (TypeError, ValueError) as error:
                    seen.append(str(error))
        return seen

    assert observed() == observed(properties=[])
