"""How a user's operations are built: options, macros, headers, messages and the source."""

import warnings
from uuid import uuid4

import numpy as np
import pytest
from array_helpers import check, pair
from helpers import is_simulator, skip_on_rusticl

import clwrap as cl
import clwrap.array as xp

FOLD = {"map": "x", "combine": "a + b", "identity": "0"}


def test_options_defines_and_include_dirs(tmp_path, device):
    (tmp_path / "twice.h").write_text("static REAL twice(REAL x) { return 2 * x; }")
    # The templates have macros and variables of these names.
    defines = {"REAL": np.float32, "GROUP": 3, "count": 0.5, "Values(x)": "twice(x)"}
    kernel = xp.ElementwiseKernel(
        "REAL x",
        "REAL y",
        "y = Values(x) + GROUP * UNROLL + count + (sizeof(0.1) == 4);",
        preamble="#include <twice.h>",
        options="-DUNROLL=10 -cl-single-precision-constant -Werror",
        defines=defines,
        include_dirs=tmp_path,
    )
    a, x = pair(9, "float32")
    check(kernel(x), 2 * a + np.float32(30.5 if is_simulator(device) else 31.5))  # it ignores flags


@pytest.mark.parametrize(
    ("keywords", "error"),
    [
        ({"defines": {"N": [1]}}, TypeError),
        ({"options": 3}, TypeError),
        ({"include_dirs": 3}, TypeError),
        ({"types": [np.dtype("f4,f4")]}, TypeError),
        ({"preamble": None}, TypeError),
        ({"combine": max}, TypeError),
        ({"identity": None}, TypeError),
        ({"identity": 0.5}, TypeError),
        ({"identity": 2**40}, OverflowError),
    ],
)
def test_a_wrong_keyword_raises_at_once(keywords, error):
    with pytest.raises(error):
        xp.ReductionKernel("int x", "int", **FOLD | keywords)


@pytest.mark.slow
def test_each_operation_keeps_the_headers_that_it_was_made_with(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    kernels = []
    for value in (1, 2):
        (tmp_path / "outer.h").write_text('#include "inner.h"')
        (tmp_path / "inner.h").write_text(f"#define V {value}")
        kernels.append(xp.ElementwiseKernel("T x", "T y", "y = V;", preamble='#include "outer.h"'))
        assert kernels[-1](xp.asarray([0])).tolist() == [value]
    (tmp_path / "inner.h").unlink()
    monkeypatch.chdir(tmp_path.parent)
    assert kernels[0](xp.zeros(1, xp.float32)).tolist() == [1]


@pytest.mark.slow
def test_options_do_not_reach_a_fused_input():
    copy = xp.ElementwiseKernel("bool x", "bool y", "y = x;", options="-cl-fast-relaxed-math")
    x = xp.asarray([np.nan, 1], dtype=xp.float32)
    assert xp.fuse(lambda: copy(x != x))().tolist() == [True, False]


def test_an_error_shows_the_users_line():
    with pytest.raises(
        cl.BuildError, match=r"code:2:10: .*nope.*\n +2 \|  y = x \+ nope;\n +\| {10}\^"
    ):
        xp.ElementwiseKernel("int x", "int y", "// first\n y = x + nope;")(pair(3)[1])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("map", "x + nope"),
        ("map", "x +"),
        ("combine", "min(a, b"),
        ("combine", "a + x"),
        ("identity", "nope // none"),
        ("preamble", "int f(void) { return nope; }"),
    ],
)
def test_each_text_has_its_own_lines(name, text):
    with pytest.raises(cl.BuildError) as caught:
        xp.ScanKernel("int x", "int", **FOLD | {name: f"\n{text}"})(pair(3)[1])
    assert f"{name}:2:" in str(caught.value)
    assert f"2 | {text.partition(' //')[0]}" in str(caught.value)


@pytest.mark.slow
def test_a_warning_shows_the_users_line_once_for_each_operation(context):
    skip_on_rusticl(context, "keeps no log of a build that succeeds")
    x = xp.arange(6, dtype=xp.float32)
    name = f"k{uuid4().hex}"  # a new one, since a driver's own cache has no warnings
    for _ in range(2):
        kernel = xp.ElementwiseKernel("T x", "T y", "y == x;", name=name)
        with pytest.warns(
            cl.BuildWarning, match=r"code:1:3: .*comparison.*\n +1 \| y == x;"
        ) as seen:
            kernel(x), kernel(x[::2])
        assert [each.filename for each in seen] == [__file__]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        xp.ElementwiseKernel("T x", "T y", "y == x;", options="-w")(x)
    if is_simulator(context.devices[0]):  # which ignores -Werror
        return
    with pytest.raises(cl.BuildError, match="comparison"):
        xp.ElementwiseKernel("T x", "T y", "y == x;", options="-Werror")(x)


@pytest.mark.slow
@pytest.mark.parametrize("kind", [xp.ReductionKernel, xp.ScanKernel])
def test_generated_code_has_no_warnings(kind, either_style):
    a, x = pair(70_000)
    total = kind("int x", "int", **FOLD, options="-Werror")(x)
    assert total.read().flat[-1] == a.sum()


@pytest.mark.slow
def test_the_source_is_a_whole_program(context):
    texts = {"map": "x * i", "combine": "(a + b) % m", "identity": 0}
    kernels = [
        xp.ElementwiseKernel("T x, float3 v, int *p", "U y", "y = x * N;", defines={"N": 2}),
        xp.ReductionKernel("int x, int m", "int", **texts),
        xp.ScanKernel("int x, int m", "int", **texts, outputs="int *y", code="y[i] = previous;"),
    ]
    for kernel, text in zip(
        kernels, ["y = x * N;", "(a + b) % m", "y[i] = previous;"], strict=True
    ):
        assert text in kernel.source
        assert len(cl.Program(context, kernel.source).kernels) == 1
    kernel = xp.ElementwiseKernel("T x", "T y", "y = x;")
    kernel(xp.arange(3, dtype=xp.int16))
    assert "typedef short T;" in kernel.source


@pytest.mark.slow
def test_an_operation_can_include_clwraps_headers():
    kernel = xp.ElementwiseKernel(
        "ulong seed",
        "float *most",
        "atomic_max_float(most, philox_uniform_float(seed, i));",
        preamble="#include <clwrap/atomic.h>\n#include <clwrap/random.h>",
    )
    expected = xp.random.default_rng(5).random(999, xp.float32).read().max()
    assert kernel(5, out=xp.zeros(1, xp.float32), size=999).tolist() == [expected]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "options", "half"),
    [("T", "-D T=float", 0.5), ("REAL", "-DREAL=float", 0.5), ("T", "-DT=float -UT", 0)],
)
def test_a_macro_among_the_options_declares_parameters(name, options, half):
    halve = xp.ElementwiseKernel(f"{name} x", f"{name} y", "y = x / 2;", options=options)
    assert halve(xp.ones(1, dtype=xp.int32)).tolist() == [half]


def test_read_only_vectors_are_refused_as_the_user_gave_them():
    out = xp.broadcast_to(xp.empty(4, xp.float32), (2, 4))
    with pytest.raises(ValueError, match=r"\(2, 4\) of float32.* is read-only"):
        xp.ElementwiseKernel("", "float4 y", "y = 1;")(out=out)
