"""Stacks of small matrices for a simulator to watch. The argument is cpu or gpu."""

import sys

import linalg_checks as checks
from array_helpers import use_kernels_for

import clwrap as cl
import clwrap.array as xp
from clwrap.array._algorithms.small_matrices import planner
from clwrap.array._core.pool import MemoryPool

# A block is then no longer than its array, so that the simulator sees any overrun.
MemoryPool.size_class = lambda self, nbytes: max(nbytes, 1)
planner._FEWEST_FIXED = 7
queue = xp.empty(0).device
use_kernels_for(sys.argv[1], queue)


def factorise(count, m, n, dtype):
    square, tall = checks.regular(n, dtype)[:count], checks.general(m, n, dtype)[4:][:count]
    checks.check_solve(square, 1)
    checks.check_solve(square, 2 * n + 3)
    checks.check_inv(square)
    checks.check_slogdet(square)
    checks.check_cholesky(checks.repeated(checks.definite(n, dtype), count)[:count])
    checks.check_eigh(checks.general(n, n, dtype, is_hermitian=True)[4:][:count])
    checks.check_qr(tall.swapaxes(1, 2))
    checks.check_svd(tall, is_full=True)
    checks.check_svdvals(tall)


with cl.trace() as trace:
    factorise(7, 4, 3, "float32")  # in registers
    factorise(3, 8, 5, "complex64")
    planner._ITEMS_PER_UNIT = 0  # so that these few get the teams of a large stack
    factorise(5, 8, 8, "float32")
    factorise(1, 18, 17, "float32")

kernels = {command.name.rpartition("_")[0] for command in trace.commands}
assert kernels >= {f"small_{x}" for x in ("solve", "pivots", "cholesky", "qr", "eigh", "svd")}
