"""A signal handler's exception, at every point and at random times. Objects must stay usable."""

import pytest
from helpers import posix_only, script

# Python handles signals on entering a function and after calling one, which a profiler sees.
SWEEP = """
import itertools

def interrupted(operation, point):
    points, sent = itertools.count(), []

    def profile(frame, kind, argument):
        in_finalizer = frame.f_code.co_name == "__del__"
        if kind in ("call", "c_return") and not in_finalizer and next(points) == point:
            sent.append(f"{frame.f_code.co_qualname}:{frame.f_lineno}")
            signal.raise_signal(signal.SIGINT)

    try:
        sys.setprofile(profile)
        operation()
        sys.setprofile(None)
        while sent:  # one that lands in a finalizer is raised again, a moment later
            time.sleep(0.001)
    except KeyboardInterrupt:
        pass
    finally:
        sys.setprofile(None)
    return sent

def sweep(prepare):
    for point in itertools.count():
        faulthandler.dump_traceback_later(20, exit=True)
        operation, tidy = prepare()
        where = interrupted(operation, point)
        print(where, flush=True)
        tidy()
        called = threading.Event()
        data.fill(queue, point).add_done_callback(lambda event: called.set())
        assert data.read(queue)[0] == point and called.wait(10)
        if not where:
            assert point > 1
            return

def add(**options):
    return kernels["add"](queue, 8, data, 1, **options)

add(wait_for=add()).wait()
"""

OPERATIONS = {
    "holding a command": """
        def prepare():
            gate = cl.UserEvent(context)
            return lambda: add(wait_for=gate), gate.complete
    """,
    "starting a native kernel": """
        native = cl.NativeKernel(int)
        def prepare():
            return lambda: native(queue), queue.finish
    """,
    "setting a user event": """
        def prepare():
            gate = cl.UserEvent(context)
            data.fill(queue, 0)
            add(wait_for=gate), add()
            def tidy():
                if gate.status > 0:
                    gate.complete()
                assert data.read(queue)[0] == 2
            return gate.complete, tidy
    """,
    "adding a callback": """
        def prepare():
            gate, event = cl.UserEvent(context), add()
            gate.complete()
            time.sleep(0.01)  # for the background threads to stop
            return lambda: [each.add_done_callback(id) for each in (gate, event)], queue.finish
    """,
    "starting a transfer": """
        import weakref
        def prepare():
            def tidy():
                host = np.zeros(8, np.int32)
                data.write_async(queue, host)
                reference = weakref.ref(host)
                del host
                while reference() is not None:
                    time.sleep(0.001)
            return lambda: data.write_async(queue, np.zeros(8, np.int32)), tidy
    """,
    "mapping": """
        def operation():
            with data.map(queue) as array:
                array[1] = 1
        def prepare():
            return operation, queue.finish
    """,
    "making and slicing a buffer": """
        def prepare():
            return lambda: kernels["set"](queue, 8, cl.Buffer(context, 8, "i4")[:8], 1), int
    """,
    "waiting": """
        def prepare():
            event = busy(0.01)
            return event.wait, event.wait
    """,
}


@pytest.mark.parametrize("operation", OPERATIONS)
def test_ctrl_c_may_land_anywhere(run_python, operation, asynchronous):
    run_python(script(OPERATIONS[operation]) + SWEEP + "sweep(prepare)")


RANDOM_INTERRUPTS = """
import random

class Late(Exception):
    pass

def raise_in_turn(number, frame):
    if armed:
        raise random.choice([Late, KeyboardInterrupt, ValueError, OSError])("interrupted")

os.environ["CLWRAP_STAGING"] = "1"
other, native = cl.CommandQueue(context), cl.NativeKernel(lambda array: array.fill(1))
large, large_host = cl.Buffer(context, 1 << 20, np.int32), np.zeros(1 << 20, np.int32)
strided, host = np.zeros(16, np.int32)[::2], np.zeros(8, np.int32)
memories, gates = [data], []
if context.devices[0].image_support:
    memories.append(cl.Image.from_array(context, np.zeros((2, 2, 4), np.int32)))
if context.devices[0].numeric_version >= (2, 0) and context.devices[0].svm_capabilities:
    memories.append(cl.SVM(context, 8, np.int32))

def mapping():
    with random.choice(memories).map(queue) as array:
        array[...] = 1

def gated():
    gates.append(cl.UserEvent(context))
    event = data.fill(queue, 1, wait_for=gates[-1])
    gates[-1].complete()
    event.wait()

def short_lived_queue():
    with cl.CommandQueue(context) as brief:
        data.fill(brief, 1)

COMMANDS = [
    mapping,
    gated,
    short_lived_queue,
    lambda: data.map_async(queue, "r").unmap_async().wait(),
    lambda: kernels["add"](queue, 8, data, 1).wait(),
    lambda: kernels["add"](other, 8, data, 1, wait_for=data.fill(queue, 0)).wait(),
    lambda: kernels["set"](queue, 8, cl.Buffer(context, 8, np.int32), 1).wait(),
    lambda: kernels["set"](queue, 8, cl.Buffer.wrap(context, np.zeros(8, np.int32)), 1).wait(),
    lambda: kernels["add"].run(queue, 8, host, 1),
    lambda: random.choice(memories).read(queue),
    lambda: data.write(queue, strided),
    lambda: data.read_async(queue, strided).wait(),
    lambda: data.write_async(queue, host).wait(),
    lambda: data[:4].copy_to(queue, data[2:6]).wait(),
    lambda: large.write(queue, large_host),
    lambda: large.read_async(queue, large_host).wait(),
    lambda: native(queue, data).wait(),
    lambda: (data.fill(queue, 1).add_done_callback(id), queue.finish()),
    lambda: (queue.barrier(), queue.marker().wait()),
]
for command in COMMANDS:
    command()

random.seed(0)
signal.signal(signal.SIGALRM, raise_in_turn)
sys.unraisablehook = lambda lost: None
for step in range(COUNT):
    faulthandler.dump_traceback_later(30, exit=True)
    command = COMMANDS[step % len(COMMANDS)]
    try:
        armed = True
        # It repeats, since Python drops an exception that is raised in a finalizer.
        signal.setitimer(signal.ITIMER_REAL, random.uniform(1e-5, 4e-4), 0.02)
        while True:
            command()
    except BaseException as error:
        armed = False
        signal.setitimer(signal.ITIMER_REAL, 0)
        if "interrupted" not in str(error) and type(error) is not KeyboardInterrupt:
            raise
    while gates:
        if (gate := gates.pop()).status > 0:
            gate.complete()
    queue.finish(), other.finish()
    if command is short_lived_queue:
        time.sleep(0.002)  # its fill may still be running
        continue
    for memory in memories:
        memory.fill(queue, step)
        assert (memory.read(queue) == step).all()
"""


@posix_only
@pytest.mark.slow
def test_a_handlers_exception_may_come_at_any_time(run_python, asynchronous):
    run_python(script("COUNT = 3000") + RANDOM_INTERRUPTS, timeout=150)


def test_wrapped_memory_outlasts_its_kernel_when_its_drop_is_interrupted(run_python, asynchronous):
    run_python(
        script("""
        import weakref

        def interrupt(frame, kind, argument):
            if kind == "call" and frame.f_code.co_name == "_keep_on_its_queues":
                sent.append(True)
                raise ValueError

        sent, sys.unraisablehook = [], lambda lost: None
        host = np.zeros(8, np.int32)
        buffer, alive = cl.Buffer.wrap(context, host), weakref.ref(host)
        slow = busy(0.5)
        kernels["set"](queue, 8, buffer, 1)
        del host
        try:
            sys.setprofile(interrupt)
            del buffer
            time.sleep(0.001)
        except ValueError:
            pass
        assert sent and (alive() is not None or slow.status == cl.EventStatus.COMPLETE)
        """)
    )


@posix_only
def test_a_handler_installed_from_c_stays_in_place(run_python):
    result = run_python(
        script("""
        faulthandler.register(signal.SIGINT, all_threads=False)
        cl.NativeKernel(int)(queue).wait()
        signal.raise_signal(signal.SIGINT)
        """)
    )
    assert "most recent call first" in result.stderr
