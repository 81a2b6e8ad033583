"""OpenCL C's words for those of CUDA C, to explain the errors of a half-ported kernel."""

import re

_MATHS = "acos asin atan atan2 ceil cos cosh erf exp exp2 fabs floor fma fmax fmin fmod hypot log"
_MATHS += " log10 log2 pow rint round rsqrt sin sinh sqrt tan tanh trunc"
_IN_OPENCL = {
    "__global__": 'kernel, without extern "C"',
    "__device__": "nothing",
    "__shared__": "local",
    "__constant__": "constant",
    "__syncthreads": "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)",
    "threadIdx": "get_local_id(axis)",
    "blockIdx": "get_group_id(axis)",
    "blockDim": "get_local_size(axis)",
    "gridDim": "get_num_groups(axis)",
    "atomicAdd": "atomic_add, or atomic_add_float from <clwrap/atomic.h>",
    **{f"{name}f": name for name in _MATHS.split()},
}


def cuda_advice(reports: list[str]) -> list[str]:
    """A line for each of CUDA's words that the compiler's messages complain of."""
    # Compilers quote a name that they do not know, but stop at extern "C" before its __global__.
    found = re.findall(r"'(\w+)'|\b(__global__)\b", "\n".join(reports))
    words = dict.fromkeys(quoted or bare for quoted, bare in found)
    return [f"For CUDA's {word}, write {_IN_OPENCL[word]}" for word in words if word in _IN_OPENCL]
