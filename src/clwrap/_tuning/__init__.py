"""Finding the fastest way to build and launch a program's kernels."""

from clwrap._tuning.trials import Trial as Trial
from clwrap._tuning.trials import Trials as Trials
from clwrap._tuning.tuned import TunedFunction as TunedFunction
from clwrap._tuning.tuned import autotune as autotune
