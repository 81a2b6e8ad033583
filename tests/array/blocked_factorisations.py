"""The large matrices' kernels, for a simulator. The argument is a dtype."""

import sys

from array_helpers import use_kernels_for
from linalg_checks import check_cholesky, check_qr, check_solve, definite, gaussian

import clwrap as cl
import clwrap.array as xp
from clwrap.array._algorithms.blocked import planner
from clwrap.array._core.pool import MemoryPool
from clwrap.array._dispatch import large_matrices, small_matrices

(dtype,) = sys.argv[1:]
# A block is then no longer than its array, so that the simulator sees any overrun.
MemoryPool.size_class = lambda self, nbytes: max(nbytes, 1)
use_kernels_for("gpu", xp.empty(0).device)
large_matrices.is_worthwhile = lambda *problem: True
small_matrices.suits = lambda *problem, **options: False
# So that matrices which the simulator has time for have several bands, and chunks.
planner._BAND, large_matrices._SHORTEST_CHUNK = 32, 30

with cl.trace() as trace:
    check_solve(gaussian((2, 50, 50), dtype), 3)
    check_cholesky(definite(37, dtype)[:2])
    check_qr(gaussian((1, 35, 38), dtype))
    check_qr(gaussian((2, 71, 3), dtype))

kernels = {command.name.rpartition("_")[0] for command in trace.commands}
assert kernels >= {"lu_panel", "lu_rows", "substitute", "cholesky_block", "qr_panel"}, kernels
