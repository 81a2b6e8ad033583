"""Ctrl-C at every point of an operation, one after another. The objects must stay usable."""

import sys

import pytest
from helpers import script

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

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
    "waiting": """
        def prepare():
            event = busy(0.01)
            return event.wait, event.wait
    """,
}


@pytest.mark.parametrize("operation", OPERATIONS)
def test_ctrl_c_may_land_anywhere(run_python, operation, asynchronous):
    run_python(script(OPERATIONS[operation]) + SWEEP + "sweep(prepare)")


def test_a_handler_installed_from_c_stays_in_place(run_python):
    result = run_python(
        script("""
        faulthandler.register(signal.SIGINT, all_threads=False)
        cl.NativeKernel(int)(queue).wait()
        signal.raise_signal(signal.SIGINT)
        """)
    )
    assert "most recent call first" in result.stderr
