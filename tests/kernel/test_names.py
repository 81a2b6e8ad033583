"""Arguments by name, and replacing those of a bound kernel."""

import copy
import sys
from functools import partial

import numpy as np
import pytest
from helpers import ints
from hypothesis import given, settings
from hypothesis import strategies as st

import clwrap as cl
from clwrap._runtime.process import speedups

SOURCE = """
kernel void digits(global int *out, int a, int step, int self) { *out = 100*a + 10*step + self; }
kernel void clash(global int *out, int offset, int b) { out[get_global_id(0)] = 10 * offset + b; }
"""


@pytest.fixture(scope="module")
def program(context):
    return cl.Program(context, SOURCE)


@pytest.fixture
def digits(program):
    return program.kernels["digits"]


def test_dicts_and_partial(digits, context, queue):
    out = ints(context, 1)
    for launch in (digits, digits.submit, digits.run) * 2:
        out.fill(queue, 0)
        launch(queue, 1, **{"self": 3, "step": 2, "out": out, "a": 1})
        assert out.read(queue) == 123
        partial(launch, self=6, step=5, local_size=1)(queue, 1, out, 4)
        assert out.read(queue) == 456
        launch(queue=queue, size=1, out=out, a=7, step=8, self=9)
        assert out.read(queue) == 789


def test_a_replacement_lasts_for_one_launch(digits, context, queue):
    out, other = ints(context, 1), ints(context, 1)
    bound = digits.bind(out, 1, 2, 3)
    for launch in (bound, bound.submit, copy.copy(bound)):
        launch(queue, 1, out=other, step=7)
        launch(queue, 1)
        assert (out.read(queue), other.read(queue)) == (123, 173)
        with pytest.raises(TypeError, match=r"parameter 'a'.*takes an integer"):
            launch(queue, 1, a=0.5)
        with pytest.raises(TypeError, match="has no parameter 'z'"):
            launch(queue, 1, z=1)
        with pytest.raises(TypeError, match="positional"):
            launch(queue, 1, other)
    digits.close()
    with pytest.raises(cl.ClosedError):
        bound(queue, 1, a=2)


def test_a_parameter_named_like_an_option_goes_by_position(program, context, queue):
    clash, out = program.kernels["clash"], ints(context, 2)
    clash(queue, 1, out, 3, b=4, offset=1)
    clash.bind(out=out, offset=5, b=6)(queue, 1, offset=0)
    assert out.read(queue).tolist() == [56, 34]
    for name in ("offset", "".join(["off", "set"])):
        with pytest.raises(TypeError, match=r"'offset' \(which goes by position"):
            clash(queue, 1, out=out, b=4, **{name: 0})


@settings(max_examples=100)
@given(count=st.integers(0, 5), names=st.lists(st.sampled_from(["out", "a", "step", "self", "z"])))
def test_names_follow_pythons_rules(program, context, queue, count, names):
    def reference(out, a, step, self):
        return 100 * a + 10 * step + self

    digits, out = program.kernels["digits"], ints(context, 1)
    args = [out, 1, 2, 3, 4][:count]
    by_name = {name: out if name == "out" else len(name) + 4 for name in names}
    for launch in (partial(cl.Kernel.__call__, digits), digits):
        try:
            expected = reference(*args, **by_name)
        except TypeError:
            with pytest.raises(TypeError, match="kernel 'digits'"):
                launch(queue, 1, *args, **by_name)
        else:
            out.write(queue, np.zeros(1, np.int32))
            launch(queue, 1, *args, **by_name)
            assert out.read(queue) == expected


@pytest.mark.skipif(speedups is None, reason="needs the C module")
def test_names_need_no_python(digits, context, queue, asynchronous):
    out, calls = ints(context, 1), []
    bound = digits.bind(out, 1, 2, 3)
    bound(queue, 1)
    sys.setprofile(lambda frame, *_: calls.append(frame.f_code.co_name))
    try:
        digits.submit(queue, 1, out, self=1, a=2, step=3)
        bound(queue, 1, a=5)
        bound.submit(queue, 1, out=out)
    finally:
        sys.setprofile(None)
    assert "launch" not in calls
