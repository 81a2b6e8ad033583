"""What several test modules share."""

import gc
import shutil
import sys
import textwrap
import time

import numpy as np
import pytest

import clwrap as cl

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX")

SOURCE = """
kernel void add(global int *data, int amount) { data[get_global_id(0)] += amount; }
kernel void set(global int *data, int value) { data[get_global_id(0)] = value; }
kernel void spin(global uint *data, uint rounds) {
    uint state = data[0];
    for (uint i = 0; i < rounds; i++) state = (state ^ (state >> 7)) * 1664525u + i;
    data[0] = state;
}
"""


def needs_program(name):
    """A mark that skips without a program. Its reason is one that --fail-on-missing knows."""
    return pytest.mark.skipif(shutil.which(name) is None, reason=f"{name} is not installed")


def kernel(context, source, **options):
    """The only kernel in a source."""
    (only,) = cl.Program(context, source, **options).kernels.values()
    return only


def ints(context, count=8):
    return cl.Buffer.from_array(context, np.zeros(count, np.int32))


def eventually(condition, seconds=20):
    """Whether a condition comes to hold, as background threads do their part."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        start = time.monotonic()
        gc.collect()
        # Late in a run a collection is long, and no other thread runs meanwhile.
        time.sleep(max(time.monotonic() - start, 0.005))
    return True


def is_simulator(device):
    return device.platform.name == "Oclgrind"


def skip_if_simulated(device):
    if is_simulator(device):
        pytest.skip("Oclgrind would take minutes")


def is_rusticl(subject, major=None):
    device = subject.devices[0] if isinstance(subject, cl.Context) else subject
    is_version = major is None or device.driver_version.startswith(f"{major}.")
    return device.platform.name == "rusticl" and is_version


def skip_on_rusticl(subject, fault, major=None):
    if is_rusticl(subject, major):
        pytest.skip(f"rusticl {fault}")


def _has_svm(kind):
    return lambda device: device.numeric_version >= (2, 0) and kind in device.svm_capabilities


def _since(version, query=None):
    return lambda device: device.numeric_version >= version and (not query or query(device))


FEATURES = {
    "images": lambda device: device.image_support,
    "2-D images over buffers": lambda device: (
        "cl_khr_image2d_from_buffer" in device.extensions or device.numeric_version[0] == 2
    ),
    "svm": _has_svm(cl.SVMCapabilities.COARSE_GRAIN_BUFFER),
    "fine svm": _has_svm(cl.SVMCapabilities.FINE_GRAIN_BUFFER),
    "pipes": _since((2, 0), lambda device: device.max_pipe_args),
    "device queues": _since((2, 0), lambda device: device.max_on_device_queues),
    "sub-groups": lambda device: (
        "cl_khr_subgroups" in device.extensions
        or (device.numeric_version >= (2, 1) and device.max_num_sub_groups)
    ),
    "profiling": lambda device: not is_rusticl(device, 22),
    "timers": _since((2, 1), lambda device: device.platform.host_timer_resolution),
    "OpenCL 2.1": _since((2, 1)),
    "OpenCL 3.0": _since((3, 0)),
    "out-of-order queues": lambda d: cl.QueueProperties.OUT_OF_ORDER in d.queue_properties,
    "equal partitions": lambda device: cl.PartitionType.EQUALLY in device.partition_properties,
    "counted partitions": lambda device: cl.PartitionType.BY_COUNTS in device.partition_properties,
    "suggested local sizes": lambda device: (
        device.numeric_version >= (3, 1) or "cl_khr_suggested_local_work_size" in device.extensions
    ),
}
FEATURE_OF_CLASS = {cl.Image: "images", cl.SVM: "svm"}


def require(subject, *features):
    """Skip unless a device, or a context's, reports these features. None stands for no feature.

    Catching UnsupportedError instead would hide a fault in clwrap's own detection.
    """
    device = subject.devices[0] if isinstance(subject, cl.Context) else subject
    for feature in filter(None, features):
        if not FEATURES[feature](device):
            pytest.skip(f"the device lacks {feature}")


# The start of a script for `run_python`. `busy(seconds)` launches a kernel of about that length.
PRELUDE = f"""
import faulthandler, gc, os, signal, sys, threading, time
import numpy as np
import clwrap as cl

faulthandler.enable()
context = cl.Context()
queue = cl.CommandQueue(context)
kernels = cl.Program(context, {SOURCE!r}).kernels
data = cl.Buffer.from_array(context, np.zeros(8, np.int32))
scratch = cl.Buffer.from_array(context, np.ones(1, np.uint32))

def spin(on, rounds):
    if "llvmpipe" in on.device.name:  # it ends a work item's loop after 65,535 rounds
        return kernels["spin"](on, rounds // 60_000 + 1, scratch, 60_000, local_size=1)
    return kernels["spin"](on, 1, scratch, rounds)

def busy(seconds, on=queue):
    global rate
    if "rate" not in globals():
        spin(queue, 1).wait()
        rounds, taken = 1000, 0
        while taken < 0.02:
            rounds *= 4
            start = time.perf_counter()
            spin(queue, rounds).wait()
            taken = time.perf_counter() - start
        rate = rounds / taken
    launches = int(rate * seconds) // 2**31 + 1
    for _ in range(launches):
        event = spin(on, int(rate * seconds) // launches)
    on.flush()
    return event
"""


def script(body):
    return PRELUDE + textwrap.dedent(body)
