"""Samplers."""

from __future__ import annotations

from clwrap._cdef import constants as c
from clwrap._device.context import Context, open_context
from clwrap._driver.api import query
from clwrap._driver.handle import Handle, releaser
from clwrap._driver.info import Info, boolean, member, number
from clwrap._driver.resource import foreign, retain_if
from clwrap._memory.kernel_argument import Bindable
from clwrap._queue.release import after_all_commands
from clwrap.enums import AddressingMode, FilterMode

_WRAPPING = (AddressingMode.REPEAT, AddressingMode.MIRRORED_REPEAT)


class Sampler(Bindable):
    """How a kernel reads an image. The modes are enum members or their names.

    Args:
        context: The context.
        normalized_coords: Coordinates run from 0 to 1, rather than counting pixels.
        addressing_mode: What lies outside the image.
        filter_mode: `"nearest"`, or `"linear"` to interpolate.

    Examples:
        >>> sampler = cl.Sampler(cl.Context(), addressing_mode="clamp", filter_mode="linear")
        >>> sampler.filter_mode.name
        'LINEAR'
    """

    normalized_coords = Info(c.CL_SAMPLER_NORMALIZED_COORDS, boolean)
    """Whether coordinates run from 0 to 1."""
    addressing_mode = Info(c.CL_SAMPLER_ADDRESSING_MODE, member(AddressingMode))
    """What lies outside the image."""
    filter_mode = Info(c.CL_SAMPLER_FILTER_MODE, member(FilterMode))
    """Whether it interpolates."""

    def __init__(
        self,
        context: Context,
        *,
        normalized_coords: bool = False,
        addressing_mode: AddressingMode | str = AddressingMode.CLAMP_TO_EDGE,
        filter_mode: FilterMode | str = FilterMode.NEAREST,
    ) -> None:
        handle = open_context(context)
        api, normalized = context._api, bool(normalized_coords)
        addressing, filtering = AddressingMode._of(addressing_mode), FilterMode._of(filter_mode)
        context._require(lambda device: device.image_support, "images")
        if addressing in _WRAPPING and not normalized:
            raise ValueError(f"addressing mode {addressing.name} needs normalized_coords=True")
        if api.version >= (2, 0):
            properties = [
                *(c.CL_SAMPLER_NORMALIZED_COORDS, normalized),
                *(c.CL_SAMPLER_ADDRESSING_MODE, addressing),
                *(c.CL_SAMPLER_FILTER_MODE, filtering),
            ]
            ptr = api.clCreateSamplerWithProperties(handle, [*properties, 0])
        else:
            ptr = api.clCreateSampler(handle, normalized, addressing, filtering)
        self._context, self._modes = context, (addressing, filtering)
        self._attach(api, _own(context, ptr), context)

    @classmethod
    def from_int_ptr(
        cls, ptr: int, context: Context | None = None, *, retain: bool = True
    ) -> Sampler:
        """Wrap another library's `cl_sampler`.

        `ptr` is the handle, and `context` its context, if you have that wrapped already. With
        `retain=False`, this takes over the caller's reference.
        """
        api, ptr = foreign(ptr)
        context_ptr = number(query(api.clGetSamplerInfo, ptr, c.CL_SAMPLER_CONTEXT))
        sampler = cls.__new__(cls)
        sampler._context = context = Context._of_foreign(context_ptr, context)
        retain_if(retain, api, "Sampler", ptr)
        sampler._attach(api, _own(context, ptr), context)
        sampler._modes = (sampler.addressing_mode, sampler.filter_mode)
        return sampler

    def _query(self, parameter: int) -> bytes:
        return query(self._api.clGetSamplerInfo, self._open(), parameter)

    def _describe(self) -> str:
        return ", ".join(mode.name for mode in self._modes)


def _own(context: Context, ptr: int) -> Handle:
    retire = after_all_commands(context) if context._quirks.frees_samplers_in_use else None
    return Handle(ptr, releaser(context._api, "Sampler"), context._handle, retire)
