"""Random numbers, made on the device. Start with `default_rng`.

They have NumPy's distributions, but not its numbers: the generator is Philox4x32-10. The other
functions here, such as `seed` and `rand`, are NumPy's older interface. They share one
`RandomState`, and draw on the default device.
"""

import typing as _typing

import numpy as _np

from clwrap._runtime.pickling import pickle_under as _pickle_under
from clwrap.array._core.lacking import lacking as _lacking
from clwrap.array._functions.random.generator import Generator, default_rng
from clwrap.array._functions.random.legacy import RandomState

__all__ = [
    "Generator",
    "RandomState",
    "binomial",
    "choice",
    "default_rng",
    "exponential",
    "gamma",
    "normal",
    "permutation",
    "poisson",
    "rand",
    "randint",
    "randn",
    "random",
    "random_sample",
    "seed",
    "shuffle",
    "standard_normal",
    "uniform",
]

_pickle_under(__name__, [Generator, RandomState, default_rng])

_shared = RandomState()

binomial = _shared.binomial
choice = _shared.choice
exponential = _shared.exponential
gamma = _shared.gamma
normal = _shared.normal
permutation = _shared.permutation
poisson = _shared.poisson
rand = _shared.rand
randint = _shared.randint
randn = _shared.randn
random = _shared.random
random_sample = _shared.random_sample
seed = _shared.seed
shuffle = _shared.shuffle
standard_normal = _shared.standard_normal
uniform = _shared.uniform

if not _typing.TYPE_CHECKING:  # which would then accept any name

    def __getattr__(name: str) -> object:
        raise _lacking(__name__, name, _np.random)
