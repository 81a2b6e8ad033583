"""y += a * x on the best device, checked against NumPy."""

import numpy as np

import clwrap as cl

SOURCE = """
kernel void saxpy(float a, global const float *x, global float *y) {
    size_t i = get_global_id(0);
    y[i] += a * x[i];
}
"""


def main() -> None:
    host_x = np.arange(1024, dtype=np.float32)
    host_y = np.ones(1024, dtype=np.float32)

    with cl.Context() as context:
        queue = cl.CommandQueue(context)
        saxpy = cl.Program(context, SOURCE).kernels["saxpy"]
        x = cl.Buffer.from_array(context, host_x)
        y = cl.Buffer.from_array(context, host_y)
        saxpy(queue, x.size, 2.5, x, y)
        result = y.read(queue)

        np.testing.assert_allclose(result, host_y + 2.5 * host_x)
        print(f"saxpy on {queue.device.name} matches NumPy: {result[:4]} ...")


if __name__ == "__main__":
    main()
