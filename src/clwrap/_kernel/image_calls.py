"""Whether a kernel's calls can read or write an image of some format.

A call of the wrong type gives undefined values, and no error.
"""

from clwrap._kernel.calls import Calls
from clwrap._kernel.signature import Parameter
from clwrap._memory.image_format import NORMALIZED, ImageFormat

_VERBS = {"read_only": ["read"], "write_only": ["write"], "read_write": ["read", "write"]}
_SUFFIXES = {"SIGNED": ["i"], "UNSIGNED": ["ui"]}
_FLOAT_SUFFIXES = ["f", "h"]


def check_image_calls(calls: Calls, parameter: Parameter, format: ImageFormat) -> None:
    """Raise if the kernel uses the image's pixels, and surely has no call for this format."""
    verbs, channel_type = _VERBS.get(parameter._access, []), format.channel_type
    suffixes = _SUFFIXES.get(channel_type.name.split("_")[0], _FLOAT_SUFFIXES)
    right = [f"{verb}_image{suffix}" for verb in verbs for suffix in suffixes]
    # A kernel that asks for the channels' type can leave alone the images that it cannot use.
    if any(map(calls.may_call, [*right, "get_image_channel_data_type"])):
        return
    every = [f"{verb}_image{suffix}" for verb in verbs for suffix in ("f", "h", "i", "ui")]
    wrong = [name for name in every if calls.surely_passes(parameter.name, name)]
    if not wrong:
        return
    if channel_type in NORMALIZED:
        held, fix = "normalized values", "make the image with normalized=False"
    elif suffixes != _FLOAT_SUFFIXES and format.dtype.itemsize < 4 and wrong[0][-1] in "fh":
        held, fix = "integers", "make the image with normalized=True"
    else:
        held, fix = f"{format.dtype} values", "convert the pixels with astype"
    raise TypeError(
        f"{format!r} holds {held}, which need {right[0]}, but the kernel calls "
        f"{' and '.join(wrong)}. Call {right[0]}, or {fix}"
    )
