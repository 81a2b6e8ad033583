"""What generated kernels start with, so that a driver's wrong numbers are corrected."""

from __future__ import annotations

from collections.abc import Sequence

from clwrap._device.device import Device
from clwrap.array._codegen.template import template


def prelude_for(devices: Sequence[Device]) -> str:
    """The macros of corrections.cl, as a program for these devices needs them."""
    quirks = [each._quirks for each in devices]
    conditions = {
        "DIVIDES_BY_RECIPROCAL": any(
            each._quirks.divides_by_reciprocal(each.single_fp_config) for each in devices
        ),
        "FMOD_CAN_GIVE_ITS_DIVISOR": any(q.fmod_can_give_its_divisor for q in quirks),
        "MISREADS_SIGNS_OF_WIDENED_INTS": any(q.misreads_signs_of_widened_ints for q in quirks),
        "REFUSES_PARTLY_INLINED_STRUCTS": any(q.refuses_partly_inlined_structs for q in quirks),
        "TANH_STOPS_SHORT_OF_ONE": any(q.tanh_stops_short_of_one for q in quirks),
    }
    defines = "".join(f"#define CLWRAP_{name} {int(holds)}\n" for name, holds in conditions.items())
    return defines + template(__file__, "corrections")
