"""A matrix product by the CLBlast library, on clwrap's buffers and queue.

Any C library that takes OpenCL handles is called this way: pass each object's `int_ptr`, and wrap
the event that comes back. It needs CLBlast (Debian: libclblast1).
"""

import argparse
import ctypes
import ctypes.util
import functools
import sys
from ctypes import POINTER, byref, c_float, c_int, c_size_t, c_void_p

import numpy as np

import clwrap as cl

ROW_MAJOR = 101
NOT_TRANSPOSED = 111


@functools.cache
def load_clblast() -> ctypes.CDLL:
    name = ctypes.util.find_library("clblast")
    if name is None:
        sys.exit("CLBlast is not installed (Debian: libclblast1)")
    library = ctypes.CDLL(name)
    matrix = (c_void_p, c_size_t, c_size_t)  # a cl_mem, an offset and a row's length
    library.CLBlastSgemm.argtypes = (
        *(c_int, c_int, c_int),  # the layout, and whether A and B are transposed
        *(c_size_t, c_size_t, c_size_t),  # m, n and k
        *(c_float, *matrix, *matrix, c_float, *matrix),  # C = alpha * A @ B + beta * C
        *(POINTER(c_void_p), POINTER(c_void_p)),  # the queue, and the event to return
    )
    return library


def matmul(queue: cl.CommandQueue, a: cl.Buffer, b: cl.Buffer, out: cl.Buffer) -> cl.Event:
    """Enqueue `out = a @ b`."""
    # A handle carries no shape or dtype, so nothing beyond this point could check them.
    (m, k), n = a.shape, b.shape[-1]
    if b.shape != (k, n) or out.shape != (m, n):
        raise ValueError(f"shapes {a.shape} and {b.shape} do not multiply to {out.shape}")
    if any(matrix.dtype != np.float32 for matrix in (a, b, out)):
        raise TypeError("the matrices must be of float32")

    event = c_void_p()
    status = load_clblast().CLBlastSgemm(
        *(ROW_MAJOR, NOT_TRANSPOSED, NOT_TRANSPOSED),
        *(m, n, k),
        *(1.0, a.int_ptr, 0, k, b.int_ptr, 0, n, 0.0, out.int_ptr, 0, n),
        *(byref(c_void_p(queue.int_ptr)), byref(event)),
    )
    if status != 0 or event.value is None:
        raise RuntimeError(f"CLBlastSgemm failed with status {status}")
    return cl.Event.from_int_ptr(event.value, retain=False)  # the reference is ours to release


def main() -> None:
    parser = argparse.ArgumentParser(description="Multiply two matrices with CLBlast.")
    parser.add_argument("--size", type=int, default=128, help="the length of the shared axis")
    size = parser.parse_args().size
    if size < 1:
        parser.error("--size must be at least 1")

    random = np.random.default_rng(0)
    host_a = random.random((size + 3, size), np.float32)
    host_b = random.random((size, size + 5), np.float32)
    expected = host_a @ host_b

    with cl.Context() as context:
        queue = cl.CommandQueue(context)
        a, b = cl.Buffer.from_array(context, host_a), cl.Buffer.from_array(context, host_b)
        out = cl.Buffer(context, expected.shape, np.float32)
        out.fill(queue, 0)  # CLBlast may read it, and 0 * NaN is NaN
        product = out.read(queue, wait_for=matmul(queue, a, b, out))
        load_clblast().CLBlastClearCache()  # its programs would keep the context until exit

        np.testing.assert_allclose(product, expected, rtol=1e-4)
        print(f"{a.shape} @ {b.shape} by CLBlast on {queue.device.name} matches NumPy")


if __name__ == "__main__":
    main()
