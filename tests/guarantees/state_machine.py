"""Random sequences of buffer operations, against a NumPy model. test_state_machine.py runs it."""

import gc
from dataclasses import dataclass

import numpy as np
import pytest
from helpers import SOURCE
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import Bundle, RuleBasedStateMachine, consumes, rule
from hypothesis.stateful import run_state_machine_as_test as run

import clwrap as cl

context = cl.Context()
add = cl.Program(context, SOURCE).kernels["add"]
STEP = context.devices[0].mem_base_addr_align // 32  # the elements between aligned slices
values = st.integers(-1000, 1000)


@dataclass
class Pair:
    buffer: cl.Buffer
    model: np.ndarray
    offset: int
    root_closed: list
    is_root: bool
    closed_itself: bool = False

    @property
    def closed(self):
        return self.closed_itself or bool(self.root_closed)


class Buffers(RuleBasedStateMachine):
    pairs = Bundle("pairs")

    def __init__(self):
        super().__init__()
        self.queue = cl.CommandQueue(context)
        self.gates, self.reads = [], []

    def usable(self, pair):
        assert pair.buffer.closed == pair.closed
        if pair.closed:
            with pytest.raises(cl.ClosedError):
                add(self.queue, 1, pair.buffer, 1)
        return not pair.closed

    def open_gates(self):
        while self.gates:
            self.gates.pop().complete()

    @rule(target=pairs, steps=st.integers(0, 4), wrapped=st.booleans())
    def create(self, steps, wrapped):
        model = np.arange(steps * STEP, dtype=np.int32)
        make = cl.Buffer.wrap if wrapped else cl.Buffer.from_array
        return Pair(make(context, model.copy()), model, 0, [], True)

    @rule(target=pairs, pair=pairs, start=st.sampled_from([0, 3, STEP]), stop=st.integers(-9, -1))
    def slice(self, pair, start, stop):
        if not self.usable(pair):
            return pair
        view, model = pair.buffer[start:stop], pair.model[start:stop]
        return Pair(view, model, pair.offset + start, pair.root_closed, False)

    @rule(pair=pairs, value=values, how=st.sampled_from(["write", "write_async", "fill"]))
    def write(self, pair, value, how):
        if self.usable(pair):
            if how == "write":
                self.open_gates()
            pair.model[:] = value if how == "fill" else np.arange(pair.model.size) + value
            getattr(pair.buffer, how)(self.queue, value if how == "fill" else pair.model.copy())

    @rule(pair=pairs, value=values, gated=st.booleans())
    def launch(self, pair, value, gated):
        if not self.usable(pair):
            return
        if pair.offset % STEP and pair.model.size:
            with pytest.raises(ValueError, match="multiple of"):
                add(self.queue, pair.model.size, pair.buffer, value)
            return
        wait_for = [cl.UserEvent(context)] if gated else ()
        self.gates += wait_for
        add(self.queue, pair.model.size, pair.buffer, value, wait_for=wait_for)
        pair.model += value

    @rule(source=pairs, destination=pairs)
    def copy(self, source, destination):
        if self.usable(source) and self.usable(destination):
            count = min(source.model.size, destination.model.size)
            source.buffer[:count].copy_to(self.queue, destination.buffer[:count])
            destination.model[:count] = source.model[:count]

    @rule(pair=pairs, value=values)
    def map(self, pair, value):
        if self.usable(pair):
            self.open_gates()
            with pair.buffer.map(self.queue) as array:
                assert np.array_equal(array, pair.model)
                array[::2] = pair.model[::2] = value

    @rule(pair=pairs)
    def negate_on_the_host(self, pair):
        if self.usable(pair):
            cl.NativeKernel(np.negative)(self.queue, pair.buffer, pair.buffer)
            pair.model *= -1

    @rule(pair=pairs)
    def read(self, pair):
        if self.usable(pair):
            out = np.empty_like(pair.model)
            pair.buffer.read_async(self.queue, out)
            self.reads.append((out, pair.model.copy()))

    @rule(pair=pairs)
    def close(self, pair):
        self.read(pair)
        pair.buffer.close()
        pair.closed_itself = True
        if pair.is_root:
            pair.root_closed.append(True)

    @rule(pair=consumes(pairs))
    def collect(self, pair):
        self.read(pair)
        del pair
        gc.collect(1)

    def teardown(self):
        self.open_gates()
        self.queue.close()
        assert all(np.array_equal(out, expected) for out, expected in self.reads)


if __name__ == "__main__":
    quick = {"max_examples": 40, "stateful_step_count": 40, "deadline": None, "database": None}
    checks = list(HealthCheck)
    run(Buffers, settings=settings(derandomize=True, suppress_health_check=checks, **quick))
    print("passed")
