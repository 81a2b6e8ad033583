"""Ctrl-C, signals, exit and fork. Each runs in a process of its own."""

import sys

import pytest
from helpers import script

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and fork")


def test_ctrl_c_interrupts_every_wait_and_leaves_things_usable(run_python, asynchronous):
    # No wait here could end before the kernel does, and that outlasts them all.
    run_python(
        script("""
        large = cl.Buffer(context, 12 << 20, np.int32)
        medium, other, gate = large[: 1 << 18], cl.CommandQueue(context), cl.UserEvent(context)
        kernels["add"](queue, 8, data, 1).wait()
        large.fill(queue, 0).wait()
        running = busy(4)
        waits = [
            running.wait,
            queue.finish,
            lambda: cl.wait([running]),
            lambda: data.read(queue),
            lambda: data.write(queue, np.ones(8, np.int32)),
            lambda: medium.read(queue),
            lambda: medium.read_async(queue, np.empty(medium.shape, np.int32)).wait(),
            lambda: large.read(queue),
            lambda: large.write(queue, np.zeros(large.shape, np.int32)),
            lambda: data.read(other, wait_for=running),
            lambda: cl.NativeKernel(int)(queue).wait(),
            lambda: kernels["add"].run(queue, 8, np.zeros(8, np.int32), 1),
            lambda: large.map(queue),
            gate.wait,
        ]
        for wait in waits:
            try:
                threading.Timer(0.03, os.kill, (os.getpid(), signal.SIGINT)).start()
                wait()
            except KeyboardInterrupt:
                assert running.status > 0, waits.index(wait)
            else:
                raise AssertionError(waits.index(wait))
        gate.complete()
        data.fill(queue, 3)
        assert data.read(queue).tolist() == [3] * 8 and not large.read(queue).any()
        """)
    )


def test_the_programs_signal_handlers_keep_working(run_python):
    result = run_python("""
        import os, signal, time
        caught = []
        numbers = [signal.SIGUSR1, signal.SIGUSR2, signal.SIGTERM, signal.SIGHUP, signal.SIGINT]
        for number in numbers:
            signal.signal(number, lambda number, frame: caught.append(number))
        import numpy as np, clwrap as cl
        context = cl.Context()
        source = "kernel void divide(global int *x) { x[0] /= x[1]; }"
        divide = cl.Program(context, source).kernels["divide"]
        divide.run(cl.CommandQueue(context), 1, np.int32([1, 0]))
        for number in numbers * 2:
            os.kill(os.getpid(), number)
            time.sleep(0.01)
        print(caught == numbers * 2)
    """)
    assert result.stdout.strip() == "True"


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
}


@pytest.mark.parametrize("pending", PENDING_AT_EXIT)
def test_exit_is_prompt_and_keeps_the_status(run_python, pending, request):
    if pending in ("long kernel", "native kernels"):
        request.getfixturevalue("asynchronous")
    result = run_python(script(PENDING_AT_EXIT[pending]) + "print('bye'); sys.exit(7)", status=7)
    assert result.stdout.startswith("bye") and "Traceback" not in result.stderr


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


def test_a_forked_child_raises_and_the_parent_carries_on(run_python):
    run_python(
        script("""
        kernels["add"](queue, 8, data, 1).wait()
        event = kernels["add"](queue, 8, data, 1)
        if os.fork() == 0:
            uses = [
                lambda: kernels["add"](queue, 8, data, 1),
                lambda: data.read(queue),
                lambda: cl.Buffer(context, 4, np.int32),
                lambda: cl.Program(context, "kernel void k() {}"),
                event.wait,
                queue.finish,
                cl.Context,
            ]
            for use in uses:
                try:
                    use()
                except cl.Error as error:
                    assert "spawn" in str(error), error
                else:
                    os._exit(1)
            context.close()
            del event
            sys.exit(5)
        assert os.waitstatus_to_exitcode(os.wait()[1]) == 5
        assert data.read(queue)[0] == 2
        """)
    )


def test_a_fork_before_first_use_works(run_python):
    run_python("""
        import os, sys, clwrap as cl
        child = os.fork()
        context = cl.Context()
        assert cl.Buffer.from_array(context, [4]).read(cl.CommandQueue(context))[0] == 4
        sys.exit(os.waitstatus_to_exitcode(os.wait()[1]) if child else 0)
    """)
