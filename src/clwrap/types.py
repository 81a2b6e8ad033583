"""OpenCL C's vector and struct types as NumPy dtypes.

A vector is a subarray dtype, so `np.zeros(n, float4)` is a plain (n, 4) array of float32.
A 3-vector takes the room of four lanes, so `np.zeros(n, float3)` is (n, 4) too.
Scalars need no names here: use NumPy's.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

_SCALARS: dict[str, np.dtype[Any]] = {
    "char": np.dtype(np.int8),
    "uchar": np.dtype(np.uint8),
    "short": np.dtype(np.int16),
    "ushort": np.dtype(np.uint16),
    "int": np.dtype(np.int32),
    "uint": np.dtype(np.uint32),
    "long": np.dtype(np.int64),
    "ulong": np.dtype(np.uint64),
    "half": np.dtype(np.float16),
    "float": np.dtype(np.float32),
    "double": np.dtype(np.float64),
}

# The metadata tells float3 from float4, which NumPy sees as equal.
_BUILT_IN: dict[str, np.dtype[Any]] = _SCALARS | {
    f"{name}{lanes}": np.dtype(
        (lane, (4 if lanes == 3 else lanes,)), metadata={"name": f"{name}{lanes}", "lanes": lanes}
    )
    for name, lane in _SCALARS.items()
    for lanes in (2, 3, 4, 8, 16)
}

__all__ = ["declaration", "struct"]
__all__ += [name for name in _BUILT_IN if name not in _SCALARS]

char2 = _BUILT_IN["char2"]
char3 = _BUILT_IN["char3"]
char4 = _BUILT_IN["char4"]
char8 = _BUILT_IN["char8"]
char16 = _BUILT_IN["char16"]
uchar2 = _BUILT_IN["uchar2"]
uchar3 = _BUILT_IN["uchar3"]
uchar4 = _BUILT_IN["uchar4"]
uchar8 = _BUILT_IN["uchar8"]
uchar16 = _BUILT_IN["uchar16"]
short2 = _BUILT_IN["short2"]
short3 = _BUILT_IN["short3"]
short4 = _BUILT_IN["short4"]
short8 = _BUILT_IN["short8"]
short16 = _BUILT_IN["short16"]
ushort2 = _BUILT_IN["ushort2"]
ushort3 = _BUILT_IN["ushort3"]
ushort4 = _BUILT_IN["ushort4"]
ushort8 = _BUILT_IN["ushort8"]
ushort16 = _BUILT_IN["ushort16"]
int2 = _BUILT_IN["int2"]
int3 = _BUILT_IN["int3"]
int4 = _BUILT_IN["int4"]
int8 = _BUILT_IN["int8"]
int16 = _BUILT_IN["int16"]
uint2 = _BUILT_IN["uint2"]
uint3 = _BUILT_IN["uint3"]
uint4 = _BUILT_IN["uint4"]
uint8 = _BUILT_IN["uint8"]
uint16 = _BUILT_IN["uint16"]
long2 = _BUILT_IN["long2"]
long3 = _BUILT_IN["long3"]
long4 = _BUILT_IN["long4"]
long8 = _BUILT_IN["long8"]
long16 = _BUILT_IN["long16"]
ulong2 = _BUILT_IN["ulong2"]
ulong3 = _BUILT_IN["ulong3"]
ulong4 = _BUILT_IN["ulong4"]
ulong8 = _BUILT_IN["ulong8"]
ulong16 = _BUILT_IN["ulong16"]
half2 = _BUILT_IN["half2"]
half3 = _BUILT_IN["half3"]
half4 = _BUILT_IN["half4"]
half8 = _BUILT_IN["half8"]
half16 = _BUILT_IN["half16"]
float2 = _BUILT_IN["float2"]
float3 = _BUILT_IN["float3"]
float4 = _BUILT_IN["float4"]
float8 = _BUILT_IN["float8"]
float16 = _BUILT_IN["float16"]
double2 = _BUILT_IN["double2"]
double3 = _BUILT_IN["double3"]
double4 = _BUILT_IN["double4"]
double8 = _BUILT_IN["double8"]
double16 = _BUILT_IN["double16"]


def struct(name: str, /, **fields: DTypeLike) -> np.dtype[np.void]:
    """Define a struct once, for the host and the device.

    The result is a NumPy dtype with OpenCL C's padding. Pass it in a program's `types=` to
    declare it in the source.

    Args:
        name: The struct's name in OpenCL C.
        **fields: Each field's type: an OpenCL C name such as `"float3"` or `"int[2][8]"`, a
            NumPy scalar type, a vector from this module, another struct, or a pair of one of
            these and an array shape. A `float3` field has shape (3,). In an array of
            3-vectors each element keeps its fourth lane.

    Examples:
        >>> Particle = cl.struct("Particle", position="float3", mass="float")
        >>> Particle.itemsize, np.zeros(5, Particle)["position"].shape
        (32, (5, 3))
    """
    if not fields:
        raise ValueError(f"struct {name} needs at least one field")
    for identifier in (name, *fields):
        if not re.fullmatch(r"[A-Za-z_]\w*", identifier, re.ASCII):
            raise ValueError(f"{identifier!r} is not a C identifier")

    formats, offsets, members, nested = [], [], [], []
    end, alignment = 0, 1
    for field, description in fields.items():
        element, shape = _parse_field(f"{name}.{field}", description)
        element_name, element_alignment = _c_name(element), _alignment(element)
        if element_name is None:
            raise TypeError(
                f"{name}.{field}: OpenCL C has no type for {element}; "
                "give a scalar, a vector, or a struct made with cl.struct"
            )
        if element.names:
            nested.append(element)
        offset = _round_up(end, element_alignment)
        offsets.append(offset)
        formats.append(_field_dtype(element, shape))
        declarator = field + "".join(f"[{n}]" for n in shape)
        if element_alignment > 16 and not element.names:  # ARM's compilers stop at 16 by themselves
            declarator += f" __attribute__((aligned({element_alignment})))"
        members.append(f"    {element_name} {declarator};\n")
        end = offset + np.dtype((element, shape)).itemsize
        alignment = max(alignment, element_alignment)

    declarations = _declarations(nested)
    declarations[name] = f"typedef struct {name} {{\n{''.join(members)}}} {name};\n"
    size = _round_up(end, alignment)
    return np.dtype(
        {"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": size},
        metadata={"name": name, "alignment": alignment, "declarations": declarations},
    )


def declaration(*structs: np.dtype[np.void]) -> str:
    """The OpenCL C source that declares structs made with `struct`, and those nested in them.

    Examples:
        >>> print(cl.types.declaration(cl.struct("Range", low="float", high="float")))
        typedef struct Range {
            float low;
            float high;
        } Range;
    """
    return "".join(_declarations(structs).values())


def _declarations(structs: Iterable[np.dtype[Any]]) -> dict[str, str]:
    merged: dict[str, str] = {}
    for dtype in structs:
        declarations = _metadata(dtype).get("declarations")
        if declarations is None:
            raise TypeError(f"expected a struct made with cl.struct, got {dtype!r}")
        for name, text in declarations.items():
            if _members(merged.setdefault(name, text)) != _members(text):
                raise ValueError(f"two different structs are named {name}")
    return merged


def _members(declaration: str) -> str:
    """Without the alignments, which the types imply and the first release's pickles lack."""
    return re.sub(r" __attribute__\(\(aligned\(\d+\)\)\)", "", declaration)


def _parse_field(label: str, description: Any) -> tuple[np.dtype[Any], tuple[int, ...]]:
    """Split a field's description into its element type and its array shape."""
    if isinstance(description, str):
        match = re.fullmatch(r"(\w+)((?:\[\d+\])*)", description.replace(" ", ""))
        if match is None or match[1] not in _BUILT_IN:
            raise ValueError(
                f"{label}: {description!r} is not an OpenCL C type such as 'float3' or 'uint[8]'"
            )
        element = _BUILT_IN[match[1]]
        shape = tuple(int(length) for length in re.findall(r"\d+", match[2]))
    elif isinstance(description, tuple) and len(description) == 2:
        element, inner = _parse_field(label, description[0])
        shape = np.dtype((np.uint8, description[1])).shape + inner
    elif any(description is vague for vague in (int, float, None)):
        raise TypeError(f"{label}: Python's types have no fixed width; give a name such as 'float'")
    else:
        element, shape = np.dtype(description), ()
        if element.subdtype is not None and not _lanes(element):
            element, shape = element.subdtype
    if 0 in shape:
        raise ValueError(f"{label}: an array needs at least one element")
    return element, shape


def _field_dtype(element: np.dtype[Any], shape: tuple[int, ...]) -> np.dtype[Any]:
    """The dtype of a struct member. A lone 3-vector leaves its fourth lane as padding."""
    if _lanes(element) == 3 and not shape:
        return np.dtype((element.base, (3,)))
    return np.dtype((element.base, shape + element.shape))


def _metadata(dtype: object) -> dict[str, Any]:
    return dict(getattr(dtype, "metadata", None) or {})


def _lanes(dtype: np.dtype[Any]) -> int:
    """The number of lanes of a vector type, and 0 for any other."""
    return int(_metadata(dtype).get("lanes", 0))


def _c_name(dtype: np.dtype[Any]) -> str | None:
    scalar = next((name for name, known in _SCALARS.items() if known == dtype), None)
    return scalar or _metadata(dtype).get("name")


def _alignment(dtype: np.dtype[Any]) -> int:
    return int(_metadata(dtype).get("alignment", dtype.itemsize))


def _round_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple
