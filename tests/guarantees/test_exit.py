"""A program ends as it would without clwrap. Each runs in a process of its own."""

import textwrap

import pytest
from helpers import script

PENDING_AT_EXIT = {
    "unset user event": """
        gate = cl.UserEvent(context)
        kernels["add"](queue, 8, data, 1, wait_for=gate).add_done_callback(lambda event: None)
        data.read_async(queue, np.empty(8, np.int32))
    """,
    "callbacks": """
        busy(0.1)
        for _ in range(200):
            kernels["add"](queue, 8, data, 1).add_done_callback(lambda event: time.sleep(100))
    """,
    "native kernels": """
        cl.NativeKernel(lambda array: [array.fill(1) for _ in iter(int, 1)])(queue, data)
        cl.NativeKernel(print)(queue, data)
    """,
    "long kernel": """
        data.fill(queue, 0).wait()
        busy(100)
        data.write_async(queue, np.zeros(8, np.int32))
    """,
    "kernel being compiled": """
        source = f"kernel void k(global int *x) {{ *x = {os.getpid()}; }}"
        cl.Program(context, source).kernels["k"].submit(queue, 8, data)
    """,
    "host memory": """
        wrapped = cl.Buffer.wrap(context, np.zeros(64, np.int32))
        wrapped.add_destructor_callback(print)
        pointer, mapping = wrapped.int_ptr, data.map(queue)
        pinned = cl.pinned_empty(context, 64, np.int32)
    """,
    "launching thread": """
        def launch_forever():
            while True:
                kernels["add"](queue, 8, data, 1).wait()
        threading.Thread(target=launch_forever, daemon=True).start()
        time.sleep(0.2)
    """,
    "failed command": """
        cl.NativeKernel(lambda: 1 / 0)(queue)
        time.sleep(0.05)
    """,
    "failure that was seen": """
        gate = cl.UserEvent(context)
        events = [data.fill(each, 1, wait_for=gate) for each in (queue, cl.CommandQueue(context))]
        gate.fail()
        try:
            events[0].wait()
        except cl.OpenCLError:
            pass
    """,
    "destructor callback": """
        data.add_destructor_callback(lambda: None)
    """,
    "callback on a running kernel": """
        busy(100).add_done_callback(lambda event: None)
    """,
}
NEED_A_RUNNING_COMMAND = ("long kernel", "native kernels", "callback on a running kernel")

SAVING = """
import atexit
log = open(os.environ["LOG"], "w")
log.write("results,")
atexit.register(log.write, "atexit")

class Finalized:
    def __del__(self, write=os.write):
        write(1, b"finalized")

finalized = Finalized()
"""


@pytest.mark.parametrize("pending", PENDING_AT_EXIT)
def test_exit_is_prompt_and_keeps_the_status_and_the_data(run_python, pending, request, tmp_path):
    if pending in NEED_A_RUNNING_COMMAND:
        request.getfixturevalue("asynchronous")
    program = script(SAVING) + textwrap.dedent(PENDING_AT_EXIT[pending])
    log = tmp_path / "log"
    result = run_python(program + "print('bye'); sys.exit(7)", status=7, env={"LOG": str(log)})
    assert result.stdout.startswith("bye") and "Traceback" not in result.stderr
    if pending != "launching thread":  # without clwrap too, a daemon thread keeps its globals
        assert log.read_text() == "results,atexit" and "finalized" in result.stdout


def test_short_pending_work_completes_at_exit(run_python):
    result = run_python(
        script("""
        kernels["add"](queue, 8, data, 1).wait()
        busy(0.2).add_done_callback(lambda event: print("called"))
        raise SystemExit(3)
        """),
        status=3,
    )
    assert result.stdout.strip() == "called"


WORK_AT_EXIT = """
import asyncio

class Simulation:
    def __init__(self):
        self.queue, self.data, self.add, self.cl = queue, data, kernels["add"], cl
        self.spin, self.out = kernels["spin"].bind(scratch, 100_000), np.zeros(16, np.int32)[::2]
        self.native = cl.NativeKernel(lambda array: array.__iadd__(1))

    def work(self):
        queue, data = self.queue, self.data
        self.spin(queue, 1)
        self.add(queue, 8, data, 1)
        queue.finish()
        gate = self.cl.UserEvent(queue.context)
        held = self.add(queue, 8, data, 1, wait_for=gate)
        gate.complete()
        held.wait()
        self.native(queue, data).wait()
        with data.map(queue) as array:
            array += 1
        data.read_async(queue, self.out).wait()
        self.spin(queue, 1).add_done_callback(lambda event: print("called ", end=""))
        return f"{self.out[0]} "  # one string, so that the callback cannot print into its middle

simulation = Simulation()
"""


def test_a_finalizer_can_use_the_device_at_exit(run_python):
    result = run_python(script(WORK_AT_EXIT) + "Simulation.__del__ = lambda it: print(it.work())")
    assert sorted(result.stdout.split()) == ["4", "called"] and not result.stderr


def test_a_finalizer_can_wait_for_longer_than_a_wait_polls(run_python, asynchronous):
    result = run_python(
        script("""
        busy(0.01).wait()

        class Last:
            def __del__(self, queue=queue, spin=kernels["spin"].bind(scratch, int(rate / 20))):
                spin(queue, 1).wait()
                print("waited")

        last = Last()
        """)
    )
    assert (result.stdout.strip(), result.stderr) == ("waited", "")


@pytest.mark.parametrize("first", [True, False], ids=["older than clwrap", "newer"])
def test_an_exit_handler_can_use_the_device(run_python, first):
    register = "import atexit; atexit.register(lambda: asyncio.run(save()))\n"
    program = script(WORK_AT_EXIT) + textwrap.dedent("""
        async def save():
            await simulation.spin(queue, 1)
            print(simulation.work(), end="")
        """)
    result = run_python(register + program if first else program + register)
    assert sorted(result.stdout.split()) == ["4", "called"] and not result.stderr
