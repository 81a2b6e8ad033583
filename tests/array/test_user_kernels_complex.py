"""A user's operations on complex numbers, which OpenCL C takes for vectors of two."""

import re

import numpy as np
import pytest
from array_helpers import check, need, pair

import clwrap as cl
import clwrap.array as xp

pytestmark = pytest.mark.filterwarnings("error")

INPUTS = "complex64 a, complex64 b, float r, complex64 *p"
PREAMBLE = """
typedef float real;
typedef struct { float2 z; float x; } Pair;
enum { ONE = 1, TWO = ONE + 1 };
#define SIZE (ONE_MORE * 2)
#define ONE_MORE 1 + 1
#if SIZE != 3
#error the preprocessor has other numbers
#endif
#define ZERO 0.0f
#define TIMES(u, v) ((u) * (v))
#define BY *
#define EXP exp
#define SQUARE(z) do { z *= z; } while (0)
constant float weights[2 * 1] = {1 + 1, 2};
static float2 turned(float2 z, global const float2 *by);
static float2 turned(float2 z, global const float2 *by) {
    return z.xx * *by + z.yy * (float2)(-by->y, by->x);
}
"""
MISTAKES = """
c = a * b;
c = a / b;
c = r / a;
c *= b;
c /= b;
c = a + 1;
c = r - a;
c += r;
c -= 1;
c = r;
c = 1;
c = (float2)(r);
c = (float2)r;
c = r > 0 ? a : 1;
c = a == b ? a : b;
c = a < b ? a : b;
c.x = any(a == b);
c.x = all(a == 1);
c.x = all(a >= b);
c = sqrt(a);
c = native_exp(a + b);
c = fabs(a);
c = pow(a, b);
c = max(a, b);
c = fma(a, b, c);
c = mad(a, r, r);
c = cpowf(a, 2);
c = cexpf(r);
c = (a + b) * (a - b);
c = a * r * b;
c = -a * -b;
c = conjf(a) * cexpf(b);
c = a * (float2)(0, 1);
c = p[i] * p[0];
c = *p * *p;
c = (real)-r * a * b;
c = cmulf(a, a * b);
{ float2 t = a, u = t * t; c = u; }
{ float2 t = 1; c = t; }
{ Pair q = {a, r}; c = q.z * q.z; }
{ Pair q = {.z = a * b}; c = q.z; }
for (int k = 0; k < 2; k++) c = c * a;
if (r > 0) c = a; else c = a * a;
if (cabsf(a * b) > 1) c = a;
switch (ONE) { case ONE: c = a * b; }
c = a BY b;
c = EXP(a);
""".strip().split("\n")
RIGHT = """
c = 0;
c = ZERO;
c = a + b - -a + 0;
c += a * r + 2 * b / 4 * weights[1];
c -= (real)-r * a / (r * r + 1);
c *= 2;
c /= 2.0f;
c += cmulf(a, b) + conjf(p[i]) + *(p + i) + turned(a, p + i);
c += (float2)(r, 0) + (float2)(0);
c.x += a.x * b.x - a.y * b.y + dot(a, b);
c.y += all(a == b) + any(a != 0) + any(isnan(a)) + fabs(a.x);
c += a.xy * b.xy + fabs(a.xy);
c += r > 0 ? a : 0;
c += TIMES(r, a) + a BY r;
{ real *q = 0; Pair s = {.z = a, .x = 1}; s.x = 2; c += s.z * s.x * (q == 0); }
"""


def arguments():
    (_, a), (_, b) = pair(5, "complex64", most=3), pair(5, "complex64", 1, most=3)
    return a, b, 1.0, b


def reported(error):
    return set(re.findall(r"^(\w+):(\d+):\d+: ", str(error), re.MULTILINE))


def test_every_mistake_is_reported_at_its_line():
    kernel = xp.ElementwiseKernel(INPUTS, "complex64 c", "\n".join(MISTAKES), preamble=PREAMBLE)
    with pytest.raises(cl.BuildError, match=r"code:1:7: .*cmulf.*\n +1 \| c = a \* b;") as caught:
        kernel(*arguments())
    lines = reported(caught.value)
    assert [x for n, x in enumerate(MISTAKES, 1) if ("code", str(n)) not in lines] == []


def test_right_code_is_not_accused():
    given = arguments()
    a, b = given[0].read(), given[1].read()
    expected = 2 * a + b + (a + b) + a / 2 + 2 * a * b + b.conj() + b + 1
    expected += (a * b).real + (a * b.conj()).real + 1j * (1.0 * (a == b) + (a != 0) + abs(a.real))
    expected += a.real * b.real + abs(a.real) + 1j * (a.imag * b.imag + abs(a.imag)) + 5 * a
    kernel = xp.ElementwiseKernel(INPUTS, "complex64 c", RIGHT, preamble=PREAMBLE)
    check(kernel(*given), expected.astype("complex64"))


@pytest.mark.slow
@pytest.mark.parametrize(
    "code", ["c = TIMES(a, b);", "c = a; SQUARE(c);", "c = OVER(a, b);", "c = PLUS(a, r);"]
)
def test_a_mistake_in_a_macro_is_found(code, tmp_path):
    (tmp_path / "plus.h").write_text("#define PLUS(u, v) \\\n (u + v)")
    settings = {"defines": {"OVER(u, v)": "u / v"}, "include_dirs": tmp_path}
    preamble = f'{PREAMBLE}#include "plus.h"'
    with pytest.raises(cl.BuildError, match="part"):
        xp.ElementwiseKernel(INPUTS, "complex64 c", code, preamble=preamble, **settings)(
            *arguments()
        )


@pytest.mark.slow
@pytest.mark.parametrize("kind", [xp.ReductionKernel, xp.ScanKernel])
def test_a_folds_texts_are_checked(kind):
    a, z = pair(5, "complex64", most=3)
    right = {"map": "z", "combine": "cmulf(a, b)", "identity": 1}
    for name, text in [("map", "z * z"), ("map", "z.x"), ("combine", "a * b"), ("identity", "1")]:
        with pytest.raises(cl.BuildError) as caught:
            kind("complex64 z", "complex64", **right | {name: text})(z)
        assert reported(caught.value) == {(name, "1")}
    assert kind("complex64 z", "complex64", **right)(z).read().flat[-1] == a.prod()


@pytest.mark.slow
def test_doubles_and_a_scans_code_are_checked():
    need("complex128")
    texts = {"map": "z", "combine": "a + b", "identity": "0", "outputs": "complex128 w"}
    with pytest.raises(cl.BuildError, match="cdiv"):
        xp.ScanKernel("complex128 z", "complex128", **texts, code="w = z / total;")(pair(3)[1])


@pytest.mark.slow
def test_a_vector_accumulator_only_warns():
    a, z = pair(5, "complex64")
    corner = xp.ReductionKernel(
        "complex64 z", "float2", map="z", combine="max(a, b)", identity="-99"
    )
    with pytest.warns(cl.UsageWarning, match="combine:1:1: .*max"):
        check(corner(z), np.float32([a.real.max(), a.imag.max()]))


@pytest.mark.slow
def test_what_is_declared_as_a_vector_only_warns():
    a, z = pair(5, "complex64")
    by_parts = (a.real**2 + 1j * a.imag**2).astype(a.dtype)
    with pytest.warns(cl.UsageWarning, match="cmulf"):
        check(xp.ElementwiseKernel("float2 z", "float2 w", "w = z * z;")(z), by_parts)
    preamble = "static float2 f(float2 v) { return v * v; }"
    with pytest.warns(cl.UsageWarning, match=r"preamble:1:38: .*cmulf"):
        check(
            xp.ElementwiseKernel("complex64 z", "complex64 w", "w = f(z);", preamble=preamble)(z),
            by_parts,
        )
