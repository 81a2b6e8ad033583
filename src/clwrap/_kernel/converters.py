"""The rules for kernel arguments. Each parameter has a converter, which checks what it gets."""

from __future__ import annotations

import math
import operator
import struct
from typing import Any, NoReturn

import numpy as np

from clwrap import types
from clwrap._device.context import Context
from clwrap._driver.resource import Resource
from clwrap._kernel.calls import Calls
from clwrap._kernel.image_calls import check_image_calls
from clwrap._kernel.local_memory import LocalMemory
from clwrap._kernel.signature import Parameter
from clwrap._memory.bools import with_plain_bools
from clwrap._memory.device_queue import DeviceQueue
from clwrap._memory.host_data import as_array
from clwrap._memory.image import Image
from clwrap._memory.kernel_argument import (
    POINTER_SIZE,
    Argument,
    Bindable,
    Prepared,
    QueueMemory,
    new_argument,
)
from clwrap._memory.linear import Grouping, LinearMemory, grouping_of
from clwrap._memory.pipe import Pipe
from clwrap._memory.sampler import Sampler
from clwrap._memory.values import (
    DType,
    by_value,
    complex_of,
    describe,
    is_real,
    layout_mismatch,
    same_layout,
    vector_of,
)
from clwrap.enums import AddressSpace, ImageKind
from clwrap.errors import ClosedError, UnsupportedError

Setting = bytes | Argument
"""A value's bytes, or an object."""

_NULL_POINTER = bytes(POINTER_SIZE)
_INTEGER_CODES = {1: "b", 2: "h", 4: "i", 8: "q"}
_FLOAT_CODES = {2: "e", 4: "f", 8: "d"}
_DTYPE_ADVICE = {
    "array": ". Convert the array with x.astype(dtype)",
    "buffer": ". Convert the data with astype before the upload, or reinterpret the bytes with "
    "buffer.view(dtype)",
}
# NumPy's astype would copy each number into all the fields of a struct.
_STRUCT_ADVICE = {
    "array": ". If it has the fields in turn, pass x.buffer.view(program.dtype({name!r}))",
    "buffer": ". If it has the fields in turn, pass buffer.view(program.dtype({name!r}))",
}
_MODES = {"read_only": "r", "write_only": "w", "read_write": "rw"}

IMAGE_KINDS = {
    "image1d_t": ImageKind.IMAGE_1D,
    "image1d_buffer_t": ImageKind.IMAGE_1D_BUFFER,
    "image1d_array_t": ImageKind.IMAGE_1D_ARRAY,
    "image2d_t": ImageKind.IMAGE_2D,
    "image2d_depth_t": ImageKind.IMAGE_2D,
    "image2d_array_t": ImageKind.IMAGE_2D_ARRAY,
    "image2d_array_depth_t": ImageKind.IMAGE_2D_ARRAY,
    "image3d_t": ImageKind.IMAGE_3D,
}


def size_of(setting: Setting) -> int:
    return len(setting) if isinstance(setting, bytes) else setting.size


class Frozen(Prepared):
    """A value that a bound kernel has converted already."""

    __slots__ = ()

    def __init__(self, converter: Converter, data: bytes) -> None:
        self._argument = new_argument(converter.own_kind, len(data), data)


class Converter:
    """Checks the arguments of one parameter.

    Args:
        label: Names the kernel and the parameter, for errors.
        context: The kernel's context.
        parameter: What is known of the parameter, if anything.
    """

    code = "o"
    """Tells the C module what it may convert itself: a `struct` format, or `p`ointer, `a`rray or
    `o`bject."""
    position = 0
    """That of its first parameter among the driver's."""
    width = 1
    """How many parameters the driver has for it."""
    view_size = 0
    """The bytes of an array's view, which follows its pointer."""
    takes = ""
    address_space = AddressSpace.PRIVATE

    def __init__(self, label: str, context: Context, parameter: Parameter | None) -> None:
        self.label, self.context, self.parameter = label, context, parameter
        self.dtype = None if parameter is None else parameter.dtype
        self.written = parameter is None or not parameter.const
        self.own_kind = object()
        self.accepted: set[object] = {self.own_kind}
        """The kinds of object that have passed the checks."""

    def convert(self, value: Any) -> Setting:
        argument = getattr(value, "_argument", None)
        if type(argument) is Argument and argument.kind in self.accepted and not argument.mapped:
            return argument
        return self._convert_anew(value)

    def _convert_anew(self, value: Any) -> Setting:
        try:
            setting = self._convert(value)
        except (TypeError, ValueError, OverflowError, ClosedError) as error:
            raise type(error)(f"{self.label}: {error}") from None
        if isinstance(setting, Argument):
            self.accepted.add(setting.kind)
        return setting

    def _convert(self, value: Any) -> Setting:
        raise NotImplementedError

    def _refuse(self, value: object, advice: str = "") -> NoReturn:
        raise TypeError(f"takes {self.takes}, got {_described(value)}{'. ' * bool(advice)}{advice}")

    def _argument_of(self, value: Bindable) -> Argument:
        value._open()
        self.context._check_owns(value._context, value)
        return value._as_argument(self.written)


class ScalarConverter(Converter):
    _exact_type: type
    dtype: DType

    def _use_format(self, code: str) -> None:
        self.code, self._pack = code, struct.Struct(f"={code}").pack

    def convert(self, value: Any) -> Setting:
        if type(value) is self._exact_type:
            try:
                return self._pack(value)
            except (struct.error, OverflowError):
                pass
        return super().convert(value)


class IntegerConverter(ScalarConverter):
    takes = "an integer"
    _exact_type = int

    def __init__(self, label: str, context: Context, parameter: Parameter) -> None:
        super().__init__(label, context, parameter)
        code = _INTEGER_CODES[self.dtype.itemsize]
        self._use_format(code.upper() if self.dtype.kind == "u" else code)

    def _convert(self, value: Any) -> Setting:
        value = _only_element(value)
        try:
            number = int(value) if isinstance(value, np.bool_) else operator.index(value)
        except TypeError:
            self._refuse(value)
        limits = np.iinfo(self.dtype)
        if not limits.min <= number <= limits.max:
            raise OverflowError(f"takes an integer from {limits.min} to {limits.max}, got {number}")
        return self._pack(number)


class FloatConverter(ScalarConverter):
    takes = "a real number"
    _exact_type = float

    def __init__(self, label: str, context: Context, parameter: Parameter) -> None:
        super().__init__(label, context, parameter)
        self._use_format(_FLOAT_CODES[self.dtype.itemsize])

    def _convert(self, value: Any) -> Setting:
        value = _only_element(value)
        if isinstance(value, np.ndarray | np.generic):
            is_number = value.ndim == 0 and value.dtype.kind in "biuf"
        else:
            is_number = is_real(value)
        if not is_number:
            self._refuse(value)
        try:
            number = float(value)
            if math.isinf(number) and value != number:  # a wider type, such as Decimal
                raise OverflowError
            return self._pack(number)
        except OverflowError:
            largest = float(np.finfo(self.dtype).max)
            raise OverflowError(f"takes a number up to {largest:g}, got {value!r}") from None


class VectorConverter(Converter):
    dtype: DType

    def __init__(self, label: str, context: Context, parameter: Parameter) -> None:
        super().__init__(label, context, parameter)
        self._lanes = types._lanes(self.dtype) or self.dtype.shape[0]
        self.takes = f"a tuple or an array of {self._lanes} {self.dtype.base}"

    def _convert(self, value: Any) -> Setting:
        if isinstance(value, complex | np.complexfloating) and self._lanes == 2:
            value = [value]
        if not isinstance(value, tuple | list | range | np.ndarray | np.void):
            self._refuse(value)
        given, shapes = as_array(value), [(self._lanes,), (1, self._lanes)]
        if given.dtype.kind == "c":
            value = np.stack([given.real, given.imag], -1).reshape(*given.shape[:-1], -1)
        elif (vector := vector_of(given.dtype)) is not None:
            value = given.view(vector)
            shapes += [self.dtype.shape, (1, *self.dtype.shape)]  # with a 3-vector's padding
        if np.shape(value) not in shapes:
            raise ValueError(f"takes {self.takes}, got one of shape {np.shape(value)}")
        return by_value(value, self.dtype.base).tobytes().ljust(self.dtype.itemsize, b"\0")


class StructConverter(Converter):
    takes = "a record or a dict"
    dtype: DType

    def _convert(self, value: Any) -> Setting:
        if isinstance(value, Resource) or (isinstance(value, np.ndarray) and value.size != 1):
            self._refuse(value)
        record = by_value(value, self.dtype)
        if record.size != 1:
            self._refuse(value)
        return record.tobytes()


class OpaqueConverter(Converter):
    """A value of which at most the size is known."""

    takes = "a NumPy scalar or record, since its type is unknown"

    def _convert(self, value: Any) -> Setting:
        if not isinstance(value, np.generic | np.ndarray) or value.dtype.kind not in "biufcV":
            self._refuse(value, "Say how wide a number is, as in np.int32(1)")
        size = None if self.parameter is None else self.parameter._size
        if value.dtype.hasobject or size not in (None, value.nbytes):
            raise TypeError(f"takes {size} bytes of plain data, got {_described(value)}")
        return with_plain_bools(np.asarray(value, value.dtype.newbyteorder("="))).tobytes()


class _PointingConverter(Converter):
    def _check_pointee(self, value: object, given: DType, kind: str = "") -> None:
        wanted = self.dtype
        size = None if self.parameter is None else self.parameter._size
        if wanted is None or (wanted.base.kind == "V" and wanted.base.names is None):
            if given.names is not None and size not in (None, given.itemsize):
                raise TypeError(f"points to elements of {size} bytes, got {value}")
        elif wanted.base.names is not None and given.names is not None:
            if not same_layout(given, wanted.base):
                raise TypeError(layout_mismatch(given, wanted.base))
        elif not _holds(given, wanted):
            name = types._metadata(wanted.base).get("name") or describe(wanted.base)
            advice = (_DTYPE_ADVICE if wanted.base.names is None else _STRUCT_ADVICE).get(kind, "")
            raise TypeError(f"takes memory of {name}, got {value}{advice.format(name=name)}")

    def _check_triples(self, value: LinearMemory | LocalMemory) -> None:
        if self.dtype is None or self.dtype.shape != (4,) or value.dtype.kind in "Vc":
            return
        grouping = grouping_of(value.shape)
        if types._lanes(self.dtype) == 3 and grouping != Grouping.FOURS:
            raise TypeError(
                f"a 3-vector takes the room of four lanes, so it needs (N, 4) data, got {value!r}. "
                "Give a 3-vector from cl.types as the dtype: Buffer.from_array then pads (N, 3)"
            )
        if grouping == Grouping.THREES:
            raise TypeError(
                f"takes four lanes at a time, but the rows of {value!r} have three. Pad them to "
                "four, as Buffer.from_array does given a 3-vector from cl.types as the dtype. If "
                "the kernel is meant to read across the rows, flatten them, as reshape(-1) does"
            )


class PointerConverter(_PointingConverter):
    code = "p"
    takes = "a Buffer, SVM or None"
    address_space = AddressSpace.GLOBAL

    def _convert(self, value: Any) -> Setting:
        if value is None:
            return _NULL_POINTER
        if is_array := isinstance(value, QueueMemory):
            value = value._as_memory(self.written)
            if value.context != self.context:
                raise ValueError(
                    f"{value!r} belongs to another context. Make it with device=queue, since the "
                    "default device has a context of its own, or pass x.to_device(queue), or build "
                    "the program in x.device.context"
                )
        if not isinstance(value, LinearMemory):
            advice = "Upload it with Buffer.from_array, or call kernel.run"
            self._refuse(value, advice if isinstance(value, np.ndarray | list) else "")
        argument = self._argument_of(value)
        if argument.kind not in self.accepted:
            self._check_pointee(value, value.dtype, "array" if is_array else "buffer")
            self._check_triples(value)
            self._check_placement(value)
        return argument

    def _check_placement(self, value: LinearMemory) -> None:
        limit = self.context._max_constant
        space = None if self.parameter is None else self.parameter.address_space
        if space == AddressSpace.CONSTANT and value.nbytes > limit:
            raise ValueError(
                f"{value!r} has {value.nbytes} bytes, but constant memory holds {limit} "
                "(max_constant_buffer_size). Make the parameter global const"
            )
        if self.dtype is not None:
            value._check_aligned(alignment_of(self.dtype))


class LocalConverter(_PointingConverter):
    takes = "LocalMemory(shape, dtype)"
    address_space = AddressSpace.LOCAL

    def _convert(self, value: Any) -> Setting:
        if not isinstance(value, LocalMemory):
            self._refuse(value)
        self._check_pointee(value, value.dtype)
        self._check_triples(value)
        return value._argument


class PipeConverter(_PointingConverter):
    takes = "a Pipe"

    def _convert(self, value: Any) -> Setting:
        if not isinstance(value, Pipe):
            self._refuse(value)
        size = None if self.parameter is None else self.parameter._size
        if size not in (None, value.dtype.itemsize):
            raise TypeError(f"takes packets of {size} bytes, got {value!r}")
        if value.dtype.base.kind != "V" or value.dtype.names is not None:
            self._check_pointee(value, value.dtype.base)
        return self._argument_of(value)


class ImageConverter(Converter):
    takes = "an Image"
    calls = Calls("", ())

    def _convert(self, value: Any) -> Setting:
        if not isinstance(value, Image):
            self._refuse(value, "Image.from_array makes one")
        kind = None if self.parameter is None else IMAGE_KINDS.get(self.parameter._type)
        if kind is not None and value.kind != kind:
            raise TypeError(f"takes an {kind.name}, got {value!r}")
        needed = _MODES.get(self.parameter._access, "") if self.parameter else ""
        if needed not in value.mode:
            raise TypeError(f"takes an image of mode {needed!r}, but {value!r} has {value.mode!r}")
        argument = self._argument_of(value)
        if argument.kind not in self.accepted and self.parameter:
            check_image_calls(self.calls, self.parameter, value.format)
        return argument


class SamplerConverter(Converter):
    takes = "a Sampler"

    def _convert(self, value: Any) -> Setting:
        return self._argument_of(value) if isinstance(value, Sampler) else self._refuse(value)


class QueueConverter(Converter):
    takes = "a DeviceQueue"

    def _convert(self, value: Any) -> Setting:
        return self._argument_of(value) if isinstance(value, DeviceQueue) else self._refuse(value)


class AmbiguousConverter(Converter):
    """An image or a sampler. The driver does not tell which, and crashes on the wrong one."""

    def _convert(self, value: Any) -> Setting:
        raise UnsupportedError(
            f"{self.label}: the driver does not tell whether it takes an image or a sampler. "
            "Build the program with the option -cl-kernel-arg-info"
        )


CONVERTERS: dict[str, type[Converter]] = {
    "value": OpaqueConverter,
    "pointer": PointerConverter,
    "local": LocalConverter,
    "image": ImageConverter,
    "sampler": SamplerConverter,
    "image or sampler": AmbiguousConverter,
    "pipe": PipeConverter,
    "queue": QueueConverter,
}


def converter_for(label: str, context: Context, parameter: Parameter, calls: Calls) -> Converter:
    dtype = parameter.dtype
    if parameter._kind == "value" and dtype is not None:
        if dtype.kind in "iu":
            return IntegerConverter(label, context, parameter)
        if dtype.kind == "f":
            return FloatConverter(label, context, parameter)
        if dtype.names is not None:
            return StructConverter(label, context, parameter)
        if dtype.subdtype is not None:
            return VectorConverter(label, context, parameter)
    converter = CONVERTERS[parameter._kind](label, context, parameter)
    if isinstance(converter, ImageConverter):
        converter.calls = calls
    return converter


def _only_element(value: Any) -> Any:
    is_wrapped = isinstance(value, np.ndarray) and value.ndim > 0 and value.size == 1
    return as_array(value).flat[0] if is_wrapped else value


def _holds(given: DType, wanted: DType) -> bool:
    """Whether memory of `given` suits a pointer to `wanted`."""
    lane = wanted.base
    if given.names is not None:  # as PyOpenCL's vectors are
        return wanted.subdtype is not None and _has_lanes(given, wanted)
    if given.kind == "c":
        if lane.names is not None:
            pair = complex_of(lane)
            return pair is not None and pair == given
        has_pairs = wanted.ndim > 0 and wanted.shape[-1] % 2 == 0 and types._lanes(wanted) != 3
        return has_pairs and lane.kind == "f" and given.itemsize == 2 * lane.itemsize
    return bool(given == lane) or (given.kind == "b" and lane.kind in "iu" and lane.itemsize == 1)


def _has_lanes(record: DType, vector: DType) -> bool:
    fields = [record[name].base for name in record.names or ()]
    return record.itemsize == vector.itemsize and all(each == vector.base for each in fields)


def alignment_of(dtype: DType) -> int:
    if dtype.base.kind != "V":
        return dtype.itemsize if types._lanes(dtype) else dtype.base.itemsize
    return int(types._metadata(dtype).get("alignment", min(dtype.itemsize & -dtype.itemsize, 16)))


def _described(value: object) -> str:
    if isinstance(value, np.ndarray):
        return f"a host array of shape {value.shape} and dtype {describe(value.dtype)}"
    if isinstance(value, Resource | LocalMemory) or value is None:
        return repr(value)
    text = repr(value)
    return f"{type(value).__name__} {text}" if len(text) <= 40 else f"a {type(value).__name__}"
