"""What a kernel's parameters are."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from clwrap import types
from clwrap._cdef import constants as c
from clwrap._driver.api import Api, query
from clwrap._driver.handle import Handle
from clwrap._driver.info import number, text
from clwrap._runtime.pickling import pickled_as_public
from clwrap.enums import AddressSpace
from clwrap.errors import OpenCLError

Kind = Literal["value", "pointer", "array", "local", "image", "sampler", "pipe", "queue"]
Access = Literal["read_only", "write_only", "read_write", "none"]

IMAGE_TYPES = (
    "image1d_t",
    "image1d_array_t",
    "image1d_buffer_t",
    "image2d_t",
    "image2d_array_t",
    "image3d_t",
    "image2d_depth_t",
    "image2d_array_depth_t",
    "image2d_msaa_t",
    "image2d_array_msaa_t",
    "image2d_msaa_depth_t",
    "image2d_array_msaa_depth_t",
)
_TYPES_WITHOUT_DTYPE = frozenset(("void", "sampler_t", "queue_t", *IMAGE_TYPES))
_ACCESS: dict[int, Access] = {
    c.CL_KERNEL_ARG_ACCESS_READ_ONLY: "read_only",
    c.CL_KERNEL_ARG_ACCESS_WRITE_ONLY: "write_only",
    c.CL_KERNEL_ARG_ACCESS_READ_WRITE: "read_write",
}
_QUALIFIER = r"\b(?:const|volatile|__global|__constant|__local)\b"
_ARRAY = r"([\w\s]+)((?:\[\d+\])+)\s*\*"
_UNKNOWN_TYPE = "__opaque"
"""How a type's name begins that the driver has made up, for a binary without argument info."""
_AXES_OF_VIEWS = {f"clwrap_view{axes}": axes for axes in (1, 2, 3, 4)}
_SYNONYMS = {
    "signed char": "char",
    "unsigned": "uint",
    "unsigned char": "uchar",
    "unsigned short": "ushort",
    "unsigned int": "uint",
    "unsigned long": "ulong",
    "atomic_int": "int",
    "atomic_uint": "uint",
    "atomic_long": "long",
    "atomic_ulong": "ulong",
    "atomic_float": "float",
    "atomic_double": "double",
}


class Declaration(NamedTuple):
    """A parameter in the driver's own words. Binaries and the build cache store these fields."""

    name: str
    type_name: str
    address_space: int
    access: int
    qualifiers: int

    @property
    def element_name(self) -> str:
        """The type of the value, or of what the parameter points to; of an array, its element."""
        return _array_of(self.type_name)[0]


def _array_of(type_name: str) -> tuple[str, tuple[int, ...]]:
    """Split a name such as `__global float[3]*`, which is how drivers give `float (*)[3]`."""
    if "[" in type_name and (match := re.fullmatch(_ARRAY, re.sub(_QUALIFIER, "", type_name))):
        return " ".join(match[1].split()), tuple(map(int, re.findall(r"\d+", match[2])))
    return type_name.removesuffix("*").strip(), ()


class ResolvedType(NamedTuple):
    """What a type's name stands for. Only the size may be known, or nothing but the name."""

    name: str
    dtype: np.dtype[Any] | None = None
    size: int | None = None


@pickled_as_public
@dataclass(frozen=True, init=False, repr=False, eq=False)
class Parameter:
    """One parameter of a kernel. `str` gives its declaration, such as `global const float *x`."""

    name: str
    """The parameter's name."""
    type_name: str
    """The type as the driver reports it, without qualifiers: `float*`, `real`, `struct S`."""
    address_space: AddressSpace
    """The memory that it points to; `PRIVATE` for a value."""
    dtype: np.dtype[Any] | None
    """The type of the value or pointee, with typedefs resolved; None if void, opaque or unknown."""
    const: bool
    """Whether the kernel can only read the memory or image behind it."""
    _kind: Kind
    _type: str
    _access: Access
    _size: int | None
    _axes: int = 0  # of an ARRAY parameter
    _is_checked: bool = False

    def __init__(self) -> None:
        raise TypeError("parameters are not constructed: get them from kernel.parameters")

    @classmethod
    def _new(cls, declared: Declaration, element: ResolvedType) -> Self:
        access = _ACCESS.get(declared.access, "none")
        kind = _kind_of(declared, element.name, access)
        space = AddressSpace(declared.address_space)
        if (shape := _array_of(declared.type_name)[1]) and element.dtype is not None:
            element = element._replace(dtype=types._field_dtype(element.dtype, shape))
        if kind == "image":
            const = access == "read_only"
        else:
            qualified = bool(declared.qualifiers & c.CL_KERNEL_ARG_TYPE_CONST)
            const = kind in ("pointer", "local") and (qualified or space == AddressSpace.CONSTANT)
        attributes = {
            "name": declared.name,
            "type_name": declared.type_name,
            "address_space": space,
            "dtype": element.dtype,
            "const": const,
            "_kind": kind,
            "_type": element.name + "*" * declared.type_name.endswith("*"),
            "_access": access,
            "_size": element.size if element.dtype is None else element.dtype.itemsize,
        }
        parameter = cls.__new__(cls)
        parameter.__setstate__(attributes)
        return parameter

    def _as_array(self, name: str, axes: int, is_checked: bool) -> Self:
        """The `ARRAY` parameter that has this pointer."""
        array = type(self).__new__(type(self))
        array.__setstate__(vars(self) | {"name": name, "_kind": "array"})
        array.__setstate__({"_axes": axes, "_is_checked": is_checked})
        return array

    def __setstate__(self, state: dict[str, Any] | tuple[None, dict[str, Any]]) -> None:
        vars(self).update(state[1] if isinstance(state, tuple) else state)  # 1.0 stored a pair

    def _identity(self) -> tuple[object, ...]:
        # NumPy holds float64 equal to None, so the dtype is never compared with it.
        dtype = () if self.dtype is None else (self.dtype,)
        return (str(self), self._type, self._size, dtype)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Parameter):
            return NotImplemented
        return self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(str(self))

    def __str__(self) -> str:
        if not self.type_name:
            return self.name
        if self._kind in ("pointer", "local"):
            space = self.address_space.name.lower()
            const = "const " if self.const and space != "constant" else ""
            pointee, shape = _array_of(self.type_name.replace(f"__{space} ", ""))
            if shape:
                return f"{space} {const}{pointee} (*{self.name}){''.join(f'[{n}]' for n in shape)}"
            return f"{space} {const}{pointee} *{self.name}"
        if self._kind == "array":
            element = _array_of(self.type_name.replace("__global ", ""))[0]
            return f"ARRAY{self._axes}({'const ' if self.const else ''}{element}, {self.name})"
        if self._kind == "pipe":
            return f"{self._access} pipe {self.type_name} {self.name}"
        if self._kind == "image":
            return f"{self._access} {self.type_name} {self.name}"
        return f"{self.type_name} {self.name}"

    def __repr__(self) -> str:
        return f"<Parameter {self}>"


def _kind_of(declared: Declaration, resolved_name: str, access: Access) -> Kind:
    if declared.qualifiers & c.CL_KERNEL_ARG_TYPE_PIPE:
        return "pipe"
    if declared.type_name.endswith("*"):
        return "local" if declared.address_space == AddressSpace.LOCAL else "pointer"
    if resolved_name == "sampler_t":
        return "sampler"
    if resolved_name == "queue_t":
        return "queue"
    if resolved_name in IMAGE_TYPES or access != "none":
        return "image"
    if declared.address_space == AddressSpace.PRIVATE:
        return "value"
    return "local" if declared.address_space == AddressSpace.LOCAL else "pointer"


def built_in_type(name: str) -> ResolvedType | None:
    """Resolve one of OpenCL C's own types. Any other name gives None."""
    name = _SYNONYMS.get(name, name)
    if name in types._BUILT_IN:
        return ResolvedType(name, types._BUILT_IN[name])
    return ResolvedType(name) if name in _TYPES_WITHOUT_DTYPE else None


def resolve_parameters(
    api: Api,
    declarations: tuple[Declaration, ...] | None,
    resolve: Callable[[str], ResolvedType] = ResolvedType,
) -> tuple[Parameter, ...] | None:
    """Make parameters, asking `resolve` about each type that is not built in. None is unknown."""
    if declarations is None or any(x.type_name.startswith(_UNKNOWN_TYPE) for x in declarations):
        return None
    parameters: list[Parameter] = []
    names = {each.name for each in declarations}
    for each in declarations:
        name = each.name.removeprefix(api.quirks.prefix_of_built_in_names)
        # <clwrap/array.h> declares a pointer, a view and, for the checks, a report and a tag.
        if each.type_name in _AXES_OF_VIEWS and f"{each.name}_clwrap_data" in names:
            is_checked = f"{each.name}_clwrap_report" in names
            axes = _AXES_OF_VIEWS[each.type_name]
            parameters[-1] = parameters[-1]._as_array(name, axes, is_checked)
        elif not name.endswith(("_clwrap_report", "_clwrap_tag")):
            element = built_in_type(each.element_name) or resolve(each.element_name)
            parameters.append(Parameter._new(each._replace(name=name), element))
    return tuple(parameters)


def unknown_parameter(index: int, space: AddressSpace) -> Parameter:
    declared = Declaration(f"arg{index}", "", space, c.CL_KERNEL_ARG_ACCESS_NONE, 0)
    return Parameter._new(declared, ResolvedType(""))


def read_declarations(api: Api, kernel: Handle) -> tuple[Declaration, ...] | None:
    """Ask the driver about a kernel's parameters. None means that it does not know them."""

    def ask(index: int, parameter: int) -> bytes:
        return query(api.clGetKernelArgInfo, kernel, index, parameter)

    count = number(query(api.clGetKernelInfo, kernel, c.CL_KERNEL_NUM_ARGS))
    try:
        declarations = tuple(
            Declaration(
                text(ask(index, c.CL_KERNEL_ARG_NAME)) or f"arg{index}",
                text(ask(index, c.CL_KERNEL_ARG_TYPE_NAME)),
                number(ask(index, c.CL_KERNEL_ARG_ADDRESS_QUALIFIER)),
                number(ask(index, c.CL_KERNEL_ARG_ACCESS_QUALIFIER)),
                number(ask(index, c.CL_KERNEL_ARG_TYPE_QUALIFIER)),
            )
            for index in range(count)
        )
    except OpenCLError as error:
        if error.code != c.CL_KERNEL_ARG_INFO_NOT_AVAILABLE:
            raise
        return None
    return declarations if all(each.type_name for each in declarations) else None


def read_parameters(api: Api, kernel_handle: Handle) -> tuple[Parameter, ...] | None:
    """A kernel's parameters with built-in types resolved, or None if the driver lacks them."""
    return resolve_parameters(api, read_declarations(api, kernel_handle))
