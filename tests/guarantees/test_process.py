"""Ctrl-C, signals and fork. Each runs in a process of its own."""

import pytest
from helpers import posix_only, script, skip_on_rusticl


def test_ctrl_c_interrupts_every_wait_and_leaves_things_usable(run_python, device, asynchronous):
    skip_on_rusticl(device, "blocks a query of a running kernel's status")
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
        # On Windows, os.kill ends the process.
        send = signal.raise_signal if os.name == "nt" else lambda n: os.kill(os.getpid(), n)
        for wait in waits:
            try:
                threading.Timer(0.03, send, (signal.SIGINT,)).start()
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


@posix_only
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


@pytest.mark.parametrize("replaces", ["signal.SIG_DFL", "print"])
@posix_only
def test_a_handler_that_is_set_while_a_driver_starts_stays(run_python, replaces):
    # Handlers are set one after another for as long as the start takes, so some land within it.
    run_python(f"""
        import os, signal, threading, time
        from clwrap import CommandQueue, Context
        numbers = [signal.SIGTERM, signal.SIGUSR1, signal.SIGHUP, signal.SIGUSR2, signal.SIGQUIT,
                   signal.SIGALRM, signal.SIGXCPU, signal.SIGVTALRM]
        for number in numbers:
            signal.signal(number, {replaces})
        caught = []
        thread = threading.Thread(target=lambda: CommandQueue(Context()))
        thread.start()
        for step, number in enumerate(numbers):
            time.sleep(0.001 * 1.7**step)
            signal.signal(number, lambda number, frame: caught.append(number))
        thread.join()
        for number in numbers:
            signal.raise_signal(number)
        assert caught == numbers, caught
    """)


@posix_only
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


@posix_only
def test_a_fork_before_first_use_works(run_python):
    run_python("""
        import os, sys, clwrap as cl
        child = os.fork()
        context = cl.Context()
        assert cl.Buffer.from_array(context, [4]).read(cl.CommandQueue(context))[0] == 4
        sys.exit(os.waitstatus_to_exitcode(os.wait()[1]) if child else 0)
    """)
