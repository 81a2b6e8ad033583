"""Resolved types as JSON, for exported binaries and the build cache. Stored data depends on it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from clwrap import types
from clwrap._kernel.signature import ResolvedType


def encode_types(resolved: Mapping[str, ResolvedType]) -> dict[str, Any]:
    return {
        name: [each.name, None if each.dtype is None else _encode(each.dtype), each.size]
        for name, each in resolved.items()
    }


def decode_types(stored: Mapping[str, Any]) -> dict[str, ResolvedType]:
    return {
        name: ResolvedType(resolved_name, None if layout is None else _decode(layout), size)
        for name, (resolved_name, layout, size) in stored.items()
    }


def _encode(dtype: np.dtype[Any]) -> Any:
    if dtype.fields is not None:
        fields = [[name, field[1], _encode(field[0])] for name, field in dtype.fields.items()]
        name, alignment = types._c_name(dtype), types._metadata(dtype).get("alignment")
        return {"name": name, "size": dtype.itemsize, "alignment": alignment, "fields": fields}
    if dtype.shape and not types._lanes(dtype):
        return {"shape": list(dtype.shape), "element": _encode(dtype.base)}
    return "bool" if dtype == np.bool_ else types._c_name(dtype)


def _decode(layout: Any) -> np.dtype[Any]:
    if isinstance(layout, str):
        return np.dtype(np.bool_) if layout == "bool" else types._BUILT_IN[layout]
    if "shape" in layout:
        return np.dtype((_decode(layout["element"]), tuple(layout["shape"])))
    names, offsets, fields = zip(*layout["fields"], strict=True)
    formats = [_decode(field) for field in fields]
    dtype = np.dtype(
        {"names": names, "formats": formats, "offsets": offsets, "itemsize": layout["size"]}
    )
    metadata = {key: layout[key] for key in ("name", "alignment") if layout.get(key)}
    return np.dtype(dtype, metadata=metadata) if metadata else dtype
