"""Maps, reductions and scans whose work on an element is written in OpenCL C."""

from clwrap.array._functions.operations.elementwise import ElementwiseKernel
from clwrap.array._functions.operations.folds import ReductionKernel, ScanKernel

__all__ = ["ElementwiseKernel", "ReductionKernel", "ScanKernel"]
