"""The errors of a half-ported PyOpenCL or CUDA program say what to write."""

import re

import numpy as np
import pytest

import clwrap as cl
import clwrap.array as xp


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("mem_flags", "PyOpenCL's.*Buffer.from_array"),
        ("enqueue_nd_range_kernel", "kernel.bind"),
        ("platform_info", "property"),
        ("no_such_name", "'no_such_name'$"),
    ],
)
def test_pyopencls_names(name, words):
    with pytest.raises(AttributeError, match=words):
        getattr(cl, name)


def test_build_is_not_taken_for_a_kernel(context):
    program = cl.Program(context, "kernel void saxpy(int x) {}")
    with pytest.raises(AttributeError, match="built when it is made"):
        program.build()


@pytest.mark.slow
@pytest.mark.parametrize(
    "declared", ["typedef struct { float a, b; } P;", "struct P { float a, b; };"]
)
def test_the_advice_for_numbers_as_a_struct_works(context, queue, declared):
    name = "P" if "typedef" in declared else "struct P"
    source = f"{declared} kernel void add(global {name} *p) {{ p->a += p->b; }}"
    program = cl.Program(context, source)
    x = xp.asarray([1, 2], np.float32, device=queue)
    for given in (x, x.buffer):
        with pytest.raises(TypeError, match=f"takes memory of {name}") as raised:
            program.kernels["add"](queue, 1, given)
        advice = str(raised.value).rpartition("pass ")[2]
        argument = eval(advice, {"x": x, "buffer": x.buffer, "program": program})
        program.kernels["add"](queue, 1, argument)
    assert x.tolist() == [5, 2]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ('extern "C" __global__ void f(float *x) {}', ["__global__"]),
        ("kernel void f(global int *x) { x[threadIdx.x] = threadIdx.y; }", ["threadIdx"]),
        ("kernel void f(global float *x) { float expf = 1; x[0] = expf + y; }", []),
    ],
)
def test_cudas_words(context, source, words):
    with pytest.raises(cl.BuildError) as raised:
        cl.Program(context, source)
    assert re.findall(r"For CUDA's (\w+), write", str(raised.value)) == words
