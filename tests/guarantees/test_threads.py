"""Many threads on the same objects. A race could crash, so each runs in a process of its own."""

from helpers import script

THREADED = """
from concurrent.futures import ThreadPoolExecutor
sys.setswitchinterval(1e-5)

def in_threads(function):
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(function, range(8)))
"""


def test_a_shared_kernel_does_not_mix_arguments(run_python):
    run_python(
        script(THREADED)
        + """
add = kernels["add"]

def work(index):
    own_queue = queue if index % 2 else cl.CommandQueue(context)
    mine = cl.Buffer.from_array(context, np.zeros(4, np.int32))
    for step in range(300):
        (add, add.submit)[step % 2](own_queue, 4, mine, index * step)
        if step % 50 == 0:
            gate = cl.UserEvent(context)
            add(own_queue, 4, mine, 0, wait_for=gate)
            gate.complete()
            assert mine.read(own_queue)[0] == index * sum(range(step + 1))
    return mine.read(own_queue).tolist()

assert in_threads(work) == [[index * sum(range(300))] * 4 for index in range(8)]
"""
    )


def test_close_may_race_any_command(run_python, device):
    # PoCL 7 aborts when one thread makes sub-buffers while another uses their parent.
    start = 0 if "PoCL 7" in device.platform.version else 1024
    run_python(
        script(THREADED)
        + f"start = {start}"
        + """
program = cl.Program(context, "kernel void one(global int *x) { x[get_global_id(0)] = 1; }")
for round in range(24):
    own_context = cl.Context.from_int_ptr(context.int_ptr)
    own_queue, one = cl.CommandQueue(own_context), program.kernels["one"]
    buffer = cl.Buffer.wrap(own_context, np.ones(2048, np.int32))
    one(own_queue, 8, buffer).wait()

    def work(index):
        if index == 7:
            time.sleep(0.002)
            return (buffer, own_queue, one, own_context)[round % 4].close()
        try:
            while True:
                one(own_queue, 8, buffer if index % 2 else buffer[start:])
                assert buffer[:8].read(own_queue).all()
        except cl.ClosedError:
            pass

    in_threads(work)
"""
    )


def test_a_launch_that_a_close_overtakes_ends_before_its_memory_can_go(run_python):
    run_python(
        script("""
        source = "kernel void count(global volatile int *x, int n) { while (n--) x[0] += 1; }"
        count = cl.Program(context, source).kernels["count"]
        host = np.zeros(1024, np.int32)

        class ClosesTheQueue:
            def __index__(self):
                queue.close()  # as another thread might, at just this moment
                return 60_000

        event = count(queue, 1, cl.Buffer.wrap(context, host), ClosesTheQueue())
        # rusticl can report the status late, and a GPU works on a copy of the memory.
        assert queue.closed and (host[0] == 60_000 or event.status == cl.EventStatus.COMPLETE)
        """)
    )


def test_first_use_may_come_from_many_threads(run_python):
    run_python(
        "import sys, numpy as np, clwrap as cl"
        + THREADED
        + """
def work(index):
    context = cl.Context()
    source = "kernel void set(global int *x, int value) { *x = value; }"
    out = np.zeros(1, np.int32)
    cl.Program(context, source).kernels["set"].run(cl.CommandQueue(context), 1, out, index)
    return out[0]

assert in_threads(work) == list(range(8))
"""
    )


def test_callbacks_from_many_threads_each_run_once(run_python):
    run_python(
        script(THREADED)
        + """
calls, done = [], threading.Semaphore(0)

def work(index):
    for step in range(100):
        event = kernels["add"](queue, 1, data, 1)
        event.add_done_callback(lambda _, key=(index, step): (calls.append(key), done.release()))

in_threads(work)
assert all(done.acquire(timeout=30) for _ in range(800))
assert len(set(calls)) == len(calls) == data.read(queue)[0] == 800
"""
    )


def test_waits_that_time_out_do_not_pile_up_threads(run_python, asynchronous):
    run_python(
        script("""
        cl.NativeKernel(int)(queue).wait()
        assert threading.enumerate() == [threading.main_thread()]
        kernels["add"](queue, 8, data, 1).wait()
        busy(1)
        events = [kernels["add"](queue, 8, data, 1) for _ in range(100)]
        for timeout in (0, 0.003):
            for event in events:
                try:
                    event.wait(timeout)
                except TimeoutError:
                    pass
            assert len(sys._current_frames()) < 40
        events[-1].wait()
        assert data.read(queue)[0] == 101
        """)
    )


def test_threads_may_close_a_queue_together(run_python):
    run_python(
        script("""
        from concurrent.futures import ThreadPoolExecutor
        sys.setswitchinterval(1e-6)
        together = threading.Barrier(4)

        def close(shared):
            together.wait()
            shared.close()

        with ThreadPoolExecutor(4) as pool:
            for _ in range(400):
                shared = cl.CommandQueue(context)
                kernels["add"].submit(shared, 8, data, 1)
                list(pool.map(close, [shared] * 4))
        assert data.read(queue)[0] == 400
        """)
    )
