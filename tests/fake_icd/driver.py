"""The fake driver's controls, and what its platform and devices say about themselves."""

import ctypes
import gc
import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from ctypes import c_size_t, c_void_p
from pathlib import Path

from clwrap._cdef import constants as c
from clwrap._cdef.commands import COMMANDS

FOREVER = 10**9
NO_LIMIT = 2**60
_KINDS = "platform device context queue memory sampler program kernel event svm".split()  # noqa: SIM905


def eventually(condition, seconds=5):
    """Whether a condition comes true. Releases and callbacks can finish in the background."""
    deadline = time.monotonic() + seconds
    while not (met := condition()) and time.monotonic() < deadline:
        time.sleep(0.0003)
    return met


def _device_info(version, gpu, extensions):
    info = {
        "VERSION": "OpenCL {}.{} fake".format(*version),
        "TYPE": c.CL_DEVICE_TYPE_GPU if gpu else c.CL_DEVICE_TYPE_CPU,
        "EXTENSIONS": " ".join(extensions),
        "VENDOR_ID": 0,
        "AVAILABLE": 1,
        "COMPILER_AVAILABLE": 1,
        "LINKER_AVAILABLE": 1,
        "BUILT_IN_KERNELS": "add;paint",
        "EXECUTION_CAPABILITIES": c.CL_EXEC_KERNEL | (0 if gpu else c.CL_EXEC_NATIVE_KERNEL),
        "HOST_UNIFIED_MEMORY": not gpu,
        "ADDRESS_BITS": 64,
        "ENDIAN_LITTLE": 1,
        "PREFERRED_VECTOR_WIDTH_DOUBLE": 0,
        "MAX_COMPUTE_UNITS": 4,
        "MAX_CLOCK_FREQUENCY": 1000,
        "MAX_WORK_GROUP_SIZE": 256,
        "MAX_WORK_ITEM_SIZES": (256, 256, 64),
        "GLOBAL_MEM_SIZE": 1 << 30,
        "MAX_MEM_ALLOC_SIZE": 1 << 28,
        "MAX_CONSTANT_BUFFER_SIZE": 1 << 16,
        "LOCAL_MEM_SIZE": 1 << 15,
        "MAX_PARAMETER_SIZE": 1024,
        "SINGLE_FP_CONFIG": c.CL_FP_ROUND_TO_NEAREST | c.CL_FP_INF_NAN,
        "MEM_BASE_ADDR_ALIGN": 1024,
        "QUEUE_PROPERTIES": c.CL_QUEUE_PROFILING_ENABLE | c.CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
        "PARENT_DEVICE": 0,
        "PARTITION_PROPERTIES": (c.CL_DEVICE_PARTITION_EQUALLY,),
        "IMAGE_SUPPORT": 1,
        "IMAGE2D_MAX_WIDTH": 4096,
        "IMAGE2D_MAX_HEIGHT": 4096,
        "IMAGE_MAX_BUFFER_SIZE": 4096,
    }
    if version >= (2, 0):
        fine = 0 if gpu else c.CL_DEVICE_SVM_FINE_GRAIN_BUFFER
        info["SVM_CAPABILITIES"] = c.CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | fine
        info |= {"MAX_PIPE_ARGS": 16, "PIPE_MAX_PACKET_SIZE": 1024}
        info |= {"MAX_ON_DEVICE_QUEUES": 4, "QUEUE_ON_DEVICE_MAX_SIZE": 1 << 16}
    if version >= (2, 1):
        info |= {"IL_VERSION": "SPIR-V_1.2", "MAX_NUM_SUB_GROUPS": 8}
    if version >= (3, 0):
        info["NUMERIC_VERSION"] = version[0] << 22 | version[1] << 12
        replaceable = c.CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT
        info["DEVICE_ENQUEUE_CAPABILITIES"] = c.CL_DEVICE_QUEUE_SUPPORTED | replaceable
    answers = {getattr(c, f"CL_DEVICE_{name}"): value for name, value in info.items()}
    return {**answers, c.CL_DRIVER_VERSION: "1.0"}


def _platform_info(version):
    info = {
        c.CL_PLATFORM_NAME: "Fake",
        c.CL_PLATFORM_VERSION: "OpenCL {}.{} fake".format(*version),
        c.CL_PLATFORM_EXTENSIONS: "cl_khr_icd",
    }
    if version >= (2, 1):
        info[c.CL_PLATFORM_HOST_TIMER_RESOLUTION] = 1
    return info


def _encoded(value):
    if isinstance(value, str):
        return value.encode() + b"\0"
    values = value if isinstance(value, tuple) else (value,)
    return b"".join(each.to_bytes(8, sys.byteorder) for each in values)


class FakeDriver:
    """A platform with two devices, "Fake 0" and "Fake 1". Make it before clwrap is used.

    Args:
        version: Its OpenCL version. The slots of newer functions are NULL.
        gpu: Be a discrete GPU, without native kernels or fine-grained SVM, rather than a CPU.
        extensions: The devices' extensions. The slots of the others' functions are NULL.
    """

    started = None

    def __init__(self, version=(3, 1), *, gpu=False, extensions=()):
        FakeDriver.started = self
        self._library = ctypes.CDLL(os.environ["CLWRAP_LIBRARY"])
        self._library.fake_default_device_queue.restype = c_void_p
        self._kept = []
        handles = (c_void_p * 3)()
        self._library.fake_start(handles)
        self.platform, *self.devices = handles
        self.describe(self.platform, _platform_info(version))
        for index, device in enumerate(self.devices):
            self.describe(device, _device_info(version, gpu, extensions))
            self.describe(device, {c.CL_DEVICE_NAME: f"Fake {index}"})
        self.set_gl_devices(current=self.devices[:1], possible=self.devices)
        offered = {name.replace("cl_APPLE_", "cl_khr_") for name in extensions}
        for name, (needs, _, _) in COMMANDS.items():
            if needs > version if isinstance(needs, tuple) else needs not in offered:
                self.withdraw(name)

    def describe(self, handle, answers):
        """Set what an object answers to info queries: strings, integers or tuples of them."""
        for parameter, value in answers.items():
            data = _encoded(value)
            self._library.fake_set_answer(c_void_p(handle), parameter, data, c_size_t(len(data)))

    def withdraw(self, function):
        """Leave a function's slot in the dispatch table NULL."""
        self._library.fake_withdraw(function.encode())

    def fail(self, function, code, *, skip=0, times=1, later=False):
        """Let `skip` calls of a function pass, then fail `times` of them.

        With `later`, the command is accepted, does nothing, and has `code` as its status.
        """
        self._library.fake_fail(function.encode(), skip, times, code, later)

    def heal(self):
        """Stop failing. Returns how many calls have failed."""
        return self._library.fake_heal()

    def calls(self, function):
        return self._library.fake_calls(function.encode())

    def call_counts(self):
        return {function: self.calls(function) for function in COMMANDS}

    def limit_memory(self, *, device=NO_LIMIT, pinned=NO_LIMIT):
        self._library.fake_limit_memory(c_size_t(device), c_size_t(pinned))

    @contextmanager
    def busy(self):
        """Keep the events of commands pending until the block ends."""
        self._library.fake_pause()
        try:
            yield
        finally:
            self._library.fake_resume()

    def need_flushes(self):
        """From now on, end no command before its queue is flushed, not even in clWaitForEvents."""
        self._library.fake_need_flushes()

    def notify(self, context, message):
        """Call a context's error callback, on another thread as drivers do."""
        arguments = (c_void_p(context.int_ptr), message)
        thread = threading.Thread(target=self._library.fake_notify, args=arguments)
        thread.start()
        thread.join()

    def default_device_queue(self):
        return self._library.fake_default_device_queue()

    def live(self):
        """The references that the program has, by kind."""
        counts = {kind: self._library.fake_live(c_size_t(i)) for i, kind in enumerate(_KINDS)}
        return {kind: count for kind, count in counts.items() if count}

    def problems(self, seconds=5):
        """Once the program has dropped everything: its leaks, and its misuses of the driver."""

        def is_clean():
            if self.live():
                gc.collect()
            return not self.live()

        leaks = [] if eventually(is_clean, seconds) else [f"leaked {self.live()}"]
        misuses = ctypes.create_string_buffer(4096)
        self._library.fake_take_misuses(misuses)
        return leaks + misuses.value.decode().splitlines()

    def set_gl_devices(self, *, current, possible):
        """Set the handles that clGetGLContextInfoKHR answers with."""
        answers = {
            c.CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR: tuple(current),
            c.CL_DEVICES_FOR_GL_CONTEXT_KHR: tuple(possible),
        }
        self.describe(self.platform, answers)

    def define_gl_object(self, type, name, array, *, target=0, image_type=c.CL_MEM_OBJECT_IMAGE2D):
        """Let an array stand for a GL object. An image's array is uint8, with 4 channels."""
        extent = [0, 0, 0, 0]  # width, height, depth and layers
        lengths = [array.nbytes] if type == c.CL_GL_OBJECT_BUFFER else list(array.shape[-2::-1])
        if image_type in (c.CL_MEM_OBJECT_IMAGE1D_ARRAY, c.CL_MEM_OBJECT_IMAGE2D_ARRAY):
            extent[3] = lengths.pop()
        extent[: len(lengths)] = lengths
        self._kept.append(array)
        where = ((c_size_t * 4)(*extent), c_void_p(array.ctypes.data))
        self._library.fake_define_gl_object(type, name, target, image_type, *where)


class FakeWindowSystem:
    """Stands in for the GL library of this name, with a context that is current."""

    def __init__(self, library_name="libEGL.so.1", context=0x1000):
        folder = Path(os.environ["CLWRAP_LIBRARY"]).parent
        path = folder / f"window_system_{Path(library_name).name}"
        if not path.exists():
            source = Path(__file__).with_name("window_system.c")
            flags = ["-shared", "-fPIC", f"-Wl,-soname,{library_name}"]
            subprocess.run(["cc", *flags, source, "-o", path], check=True)
        self._library = ctypes.CDLL(str(path))
        self.make_current(context)

    def make_current(self, context):
        c_void_p.in_dll(self._library, "current_context").value = context

    @property
    def finishes(self):
        """How often glFinish has been called."""
        return ctypes.c_int.in_dll(self._library, "finishes").value
