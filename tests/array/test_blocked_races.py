"""The large matrices' kernels under Oclgrind, which finds data races and invalid accesses."""

import pytest
from helpers import needs_program
from test_races import simulate

pytestmark = [needs_program("oclgrind"), pytest.mark.slow]


@pytest.fixture
def default_queue():
    """The simulator is the only device here."""


@pytest.mark.parametrize(
    ("group", "kibibytes", "dtype"), [(256, 48, "float32"), (64, 16, "complex128")]
)
def test_oclgrind_finds_no_race_and_no_invalid_access(group, kibibytes, dtype):
    limits = ["--max-wgsize", str(group), "--local-mem-size", str(kibibytes * 1024)]
    simulate("blocked_factorisations.py", dtype, limits=limits)
