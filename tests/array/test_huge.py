"""More elements than 32 bits can count."""

import numpy as np
import pytest
from array_helpers import check

import clwrap as cl
import clwrap.array as xp


def test_every_algorithm_reaches_the_last_element(device):
    if cl.DeviceType.CPU in device.type or device.global_mem_size < 40 << 30:
        pytest.skip("needs a GPU with 40 GiB")
    size = 2**32 + 2**17
    x = xp.ones(size, dtype=xp.uint8)
    x[-3] = 0
    x[xp.asarray([size - 2])] = 9
    check((x + x)[-4:], np.uint8([2, 0, 18, 2]))
    check((x[::-1] // x[-2])[:2], np.uint8([0, 1]))  # a work item for each element
    assert int(xp.sum(x)) == size + 7
    assert int(xp.argmax(x)) == size - 2
    assert int(xp.cumulative_sum(x, dtype=xp.uint8)[-1]) == (size + 7) % 256
    assert xp.nonzero(x != 1)[0].tolist() == [size - 3, size - 2]
    matrix = x.reshape(-1, 2**16)
    check(matrix.T.copy()[-4:, -1], np.uint8([1, 0, 9, 1]))
    assert int(xp.sum(matrix, axis=0)[-2]) == len(matrix) + 8
    check((matrix @ xp.ones((2**16, 32), dtype=xp.uint8))[-2:, 0], np.uint8([0, 7]))
    ordered = xp.sort(x)
    assert ordered[:2].tolist() + ordered[-2:].tolist() == [0, 1, 1, 9]
