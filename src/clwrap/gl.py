"""Sharing buffers, textures and renderbuffers with OpenGL, without copies.

Objects are given by their GL names, which are integers, so any GL binding will do. Sharing is
optional in OpenCL: on a device without it, these functions raise `UnsupportedError`.

With a GL context current, and a kernel `move` that is built for `context`:

```py
context = gl.create_context()
queue = cl.CommandQueue(context)
points = gl.buffer(context, vertex_buffer_name, dtype=cl.types.float4)
with gl.acquire(queue, points):
    move(queue, len(points), points)
# OpenGL can draw the points now
```
"""

from __future__ import annotations

import ctypes
import operator
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from clwrap._cdef import constants as c
from clwrap._cdef.binding import ffi
from clwrap._device.context import Context, _chosen, open_context
from clwrap._device.device import Device
from clwrap._device.selection import devices, select_device
from clwrap._driver.api import Function, query
from clwrap._driver.handle import Handle, own
from clwrap._driver.info import number, signed, sizes
from clwrap._driver.resource import Resource
from clwrap._memory.base import Memory
from clwrap._memory.buffer import Buffer
from clwrap._memory.guard import Guard
from clwrap._memory.image import Image
from clwrap._memory.layout import ShapeLike
from clwrap._memory.mapped_regions import conflicting
from clwrap._memory.modes import Mode, flags_for
from clwrap._queue.enqueue import enqueue
from clwrap._queue.event import Event, WaitFor, has_events
from clwrap._queue.queue import CommandQueue, open_state
from clwrap._queue.state import QueueState, Step
from clwrap._queue.wait import check_may_wait
from clwrap._runtime.locks import RLock
from clwrap._runtime.process import Drivers
from clwrap._runtime.signals import uninterruptible
from clwrap.enums import _OpenEnum
from clwrap.errors import Error, OpenCLError, UnsupportedError

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

__all__ = [
    "ObjectInfo",
    "ObjectType",
    "TextureTarget",
    "acquire",
    "buffer",
    "create_context",
    "object_info",
    "renderbuffer",
    "texture",
]

Shared = TypeVar("Shared", bound=Memory)

_EXTENSION = "cl_khr_gl_sharing"
_FEATURE = f"sharing with OpenGL ({_EXTENSION})"
# Apple's extension has the same functions, but no device query, and a property of its own.
_APPLE_EXTENSION = "cl_APPLE_gl_sharing"
_APPLE_SHARE_GROUP = 0x10000000

_REFUSALS = {
    c.CL_INVALID_GL_OBJECT: "the GL context has no such object, or it is empty or incomplete",
    c.CL_INVALID_MIP_LEVEL: "it has no such level, or the driver shares only level 0",
    c.CL_INVALID_IMAGE_FORMAT_DESCRIPTOR: "OpenCL has no format like its own. GL_RGBA8 is safe",
}


class ObjectType(_OpenEnum):
    """The kind of GL object behind a buffer or an image."""

    BUFFER = c.CL_GL_OBJECT_BUFFER
    RENDERBUFFER = c.CL_GL_OBJECT_RENDERBUFFER
    TEXTURE_1D = c.CL_GL_OBJECT_TEXTURE1D
    TEXTURE_1D_ARRAY = c.CL_GL_OBJECT_TEXTURE1D_ARRAY
    TEXTURE_2D = c.CL_GL_OBJECT_TEXTURE2D
    TEXTURE_2D_ARRAY = c.CL_GL_OBJECT_TEXTURE2D_ARRAY
    TEXTURE_3D = c.CL_GL_OBJECT_TEXTURE3D
    TEXTURE_BUFFER = c.CL_GL_OBJECT_TEXTURE_BUFFER


class TextureTarget(_OpenEnum):
    """The texture targets that can be shared. The values are OpenGL's own."""

    TEXTURE_1D = 0x0DE0
    TEXTURE_1D_ARRAY = 0x8C18
    TEXTURE_2D = 0x0DE1
    TEXTURE_2D_ARRAY = 0x8C1A
    TEXTURE_3D = 0x806F
    TEXTURE_BUFFER = 0x8C2A
    TEXTURE_RECTANGLE = 0x84F5
    TEXTURE_CUBE_MAP_POSITIVE_X = 0x8515
    TEXTURE_CUBE_MAP_NEGATIVE_X = 0x8516
    TEXTURE_CUBE_MAP_POSITIVE_Y = 0x8517
    TEXTURE_CUBE_MAP_NEGATIVE_Y = 0x8518
    TEXTURE_CUBE_MAP_POSITIVE_Z = 0x8519
    TEXTURE_CUBE_MAP_NEGATIVE_Z = 0x851A


class ObjectInfo(NamedTuple):
    """The GL object behind some memory: its `type` and `name`, a texture's `target` and `level`."""

    type: ObjectType
    """Its kind."""
    name: int
    """Its GL name."""
    target: TextureTarget | None = None
    """A texture's target."""
    level: int | None = None
    """A texture's mipmap level."""


def create_context(device: Device | str | None = None) -> Context:
    """A context that shares objects with this thread's current GLX, EGL, WGL or CGL context.

    Args:
        device: A device, or a query for `select_device`. The default is the device that
            `CLWRAP_DEVICE` names, or else the one that runs the GL context.

    Raises:
        UnsupportedError: The device cannot share with OpenGL, or not with this GL context.
        Error: No GL context is current.
    """
    if not isinstance(device, Device | str | None):
        raise TypeError(f"device must be a Device or a query, got {type(device).__name__}")
    if device is None and not os.environ.get("CLWRAP_DEVICE"):
        candidates = [each for each in devices() if _can_share(each)] or [select_device()]
    else:
        candidates = _chosen(device)
    candidates[0]._require(_can_share(candidates[0]), _FEATURE)
    current = _current_gl()
    if current is None:
        raise Error("no OpenGL context is current on this thread: create one, and make it current")
    chosen = _device_for(current, candidates)
    context = Context.__new__(Context)
    context._create(_chosen(chosen), current.properties_for(chosen))
    return context


def buffer(
    context: Context,
    name: int,
    shape: ShapeLike | None = None,
    dtype: DTypeLike = np.uint8,
    *,
    mode: Mode = "rw",
) -> Buffer:
    """A GL buffer as a `Buffer`, for use inside `acquire`.

    Args:
        context: A context from `create_context`.
        name: The GL name of a buffer that has its storage already.
        shape: The default is one axis, with as many elements as fit.
        dtype: The type of an element.
        mode: What kernels do with it: `"r"`, `"w"` or `"rw"`.
    """
    _check_sharing(context)
    handle = _share(context, context._api.clCreateFromGLBuffer, "buffer", name, mode)
    return _guarded(Buffer.from_int_ptr(handle.ptr, context, shape, dtype))


def texture(
    context: Context,
    name: int,
    *,
    target: TextureTarget | int = TextureTarget.TEXTURE_2D,
    level: int = 0,
    mode: Mode = "rw",
) -> Image:
    """One level of a GL texture as an `Image`, for use inside `acquire`.

    Args:
        context: A context from `create_context`.
        name: The GL name of a complete texture.
        target: A `TextureTarget`, or your GL binding's constant. A cube map is shared by faces.
        level: The mipmap level.
        mode: What kernels do with it: `"r"`, `"w"` or `"rw"`.
    """
    _check_sharing(context)
    target, level = TextureTarget(_integer(target, "target")), _integer(level, "level")
    if target not in list(TextureTarget):
        raise ValueError(f"target {target:#x} cannot be shared: use one of gl.TextureTarget")
    if not 0 <= level < 2**31:
        raise ValueError(f"level must be a mipmap level, from 0 up, got {level}")
    create, kind = context._api.clCreateFromGLTexture, f"{target.name} (level {level})"
    handle = _share(context, create, kind, name, mode, target, level)
    return _guarded(Image.from_int_ptr(handle.ptr, context))


def renderbuffer(context: Context, name: int, *, mode: Mode = "rw") -> Image:
    """A GL renderbuffer as a 2-D `Image`, for use inside `acquire`.

    Args:
        context: A context from `create_context`.
        name: The GL name of a renderbuffer that has its storage already.
        mode: What kernels do with it: `"r"`, `"w"` or `"rw"`.
    """
    _check_sharing(context)
    handle = _share(context, context._api.clCreateFromGLRenderbuffer, "renderbuffer", name, mode)
    return _guarded(Image.from_int_ptr(handle.ptr, context))


def object_info(memory: Buffer | Image) -> ObjectInfo:
    """The GL object that a buffer or an image was made from, as an `ObjectInfo`."""
    kind, name = _identify(memory)
    if kind in (ObjectType.BUFFER, ObjectType.RENDERBUFFER):
        return ObjectInfo(kind, name)
    subject = (memory._api.clGetGLTextureInfo, memory._open())
    target = TextureTarget(number(query(*subject, c.CL_GL_TEXTURE_TARGET)))
    return ObjectInfo(kind, name, target, signed(query(*subject, c.CL_GL_MIPMAP_LEVEL)))


@contextmanager
def acquire(
    queue: CommandQueue, *objects: Buffer | Image, wait_for: WaitFor = ()
) -> Iterator[None]:
    """Take shared objects from OpenGL for a `with` block.

    Entering waits until OpenCL has them, which is after this thread's GL commands so far. Leaving
    closes their mappings, gives them back after the queue's commands, and waits until OpenGL may
    use them. After an exception it gives them back without waiting.

    `objects` come from `buffer`, `texture` or `renderbuffer`, and `wait_for` has events that must
    end first.
    """
    state = open_state(queue)
    check_may_wait()
    _check_sharing(state.context)
    if not objects:
        raise TypeError("acquire needs at least one buffer or image after the queue")
    for memory in objects:
        _identify(memory)
        state.context._check_owns(memory.context, memory)
    acquisition = _Acquisition(queue, list(dict.fromkeys(each._owner() for each in objects)))
    try:
        acquisition.take(wait_for)
        yield
        acquisition.close()
    finally:
        with suppress(Error):  # the exception that is on its way is the one to report
            acquisition._close(wait=False)


class _WhileAcquired(Guard):
    """Refuses commands while OpenGL has the object, when their result would be undefined."""

    def __init__(self, ptr: int) -> None:
        self._ptr = ptr

    def admit(self, state: QueueState, subject: object) -> None:
        if self._ptr not in _acquired:
            raise ValueError(
                f"{subject}: the memory is OpenGL's. Use it inside `with gl.acquire(queue, ...)`, "
                "naming the object that was shared"
            )


def _guarded(memory: Shared) -> Shared:
    memory._guard = _WhileAcquired(memory._ptr)
    return memory


_acquired: set[int] = set()
"""The handles of the objects that OpenCL has just now."""
_acquired_lock = RLock()


class _Acquisition(Resource):
    """Objects taken from OpenGL. Closing it, or its queue, gives them back."""

    def __init__(self, queue: CommandQueue, objects: Sequence[Memory]) -> None:
        self._queue, self._state = queue, queue._state
        self._objects, self._handles = objects, [memory._open() for memory in objects]
        self._handle, self._driver_has_them = None, False

    def take(self, wait_for: WaitFor) -> None:
        state = self._state
        self._claim()
        # A driver waits for OpenGL only if it is called on the GL thread, and old ones do not.
        starts_here = state.fast_path is not None and not has_events(wait_for)
        waits_itself = starts_here and "cl_khr_gl_event" in state.device.extensions
        if not waits_itself and (current := _current_gl()) is not None:
            current.finish()
        enqueue(state, "acquire GL", [(self._acquire, ())], wait_for).wait()

    @uninterruptible
    def _claim(self) -> None:
        with _acquired_lock:
            for memory in self._objects:
                if memory._ptr in _acquired:
                    raise ValueError(f"{memory!r} has been acquired already")
            _acquired.update(memory._ptr for memory in self._objects)
        self._attach(self._state.api, self._handles[0], self._queue)

    @uninterruptible
    def _acquire(self, queue: Handle, *events: Any) -> None:
        self._state.api.clEnqueueAcquireGLObjects(queue, len(self._handles), self._handles, *events)
        self._driver_has_them = True

    def _release(self, queue: Handle, *events: Any) -> None:
        api = self._state.api
        if self._driver_has_them:
            api.clEnqueueReleaseGLObjects(queue, len(self._handles), self._handles, *events)
        else:  # what the acquisition waited for has failed
            api.clEnqueueMarkerWithWaitList(queue, *events)

    @uninterruptible
    def _give_back(self) -> Event:
        state = self._state
        with _acquired_lock:
            _acquired.difference_update(memory._ptr for memory in self._objects)
        earlier: list[Event] = []
        # If the marker fails on the host, the barrier still orders the release in the driver.
        steps: list[Step] = [] if state.in_order else [(state.api.clEnqueueBarrierWithWaitList, ())]
        try:
            for memory in self._objects:
                earlier += [region.unmap() for region in conflicting(memory._mapped, True, None)]
            if not state.in_order:
                earlier.append(enqueue(state, "marker", (), (), scope="marker"))
        finally:
            steps.append((self._release, ()))
            released = enqueue(state, "release GL", steps, earlier, scope="cleanup")
        state.flush()
        return released

    @uninterruptible
    def _close(self, wait: bool) -> None:
        handle, self._handle = self._handle, None
        if handle is not None and not Drivers.forked:
            self._released = self._give_back()

    def close(self) -> None:
        if self.closed or Drivers.forked:
            return
        self._close(wait=False)
        try:
            self._released.wait()
        except Error:
            with suppress(Error):  # an earlier failure is reported before the release has ended
                self._state.drain()
            raise


def _can_share(device: Device) -> bool:
    return not {_EXTENSION, _APPLE_EXTENSION}.isdisjoint(device.extensions)


def _check_sharing(context: Context) -> None:
    """Call this before every sharing function: drivers without the extension crash in them."""
    open_context(context)
    context._require(_can_share, _FEATURE)
    keys = sizes(context._query(c.CL_CONTEXT_PROPERTIES))[::2]
    if {c.CL_GL_CONTEXT_KHR, c.CL_CGL_SHAREGROUP_KHR, _APPLE_SHARE_GROUP}.isdisjoint(keys):
        raise ValueError(f"{context!r} does not share with OpenGL: use gl.create_context()")


def _integer(value: Any, role: str) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        hint = " (moderngl's objects have theirs in .glo)" if hasattr(value, "glo") else ""
        raise TypeError(f"{role} must be an integer, got {type(value).__name__}{hint}")
    return operator.index(value)


def _share(
    context: Context, create: Function, kind: str, name: int, mode: Mode, *details: int
) -> Handle:
    name = _integer(name, "a GL name")
    if not 0 < name < 2**32:
        raise ValueError(f"{name} is not the name of a GL object that can be shared")
    try:
        ptr = create(context._open(), flags_for(mode), *details, name)
    except OpenCLError as error:
        if error.code not in _REFUSALS:
            raise
        raise ValueError(f"cannot share GL {kind} {name}: {_REFUSALS[error.code]}") from error
    return own(context._api, "MemObject", ptr)


def _identify(memory: Buffer | Image) -> tuple[ObjectType, int]:
    if not isinstance(memory, Buffer | Image):
        raise TypeError(
            "expected a Buffer or an Image from gl.buffer, gl.texture or gl.renderbuffer, "
            f"got {type(memory).__name__}"
        )
    handle = memory._open()
    _check_sharing(memory.context)
    kind, name = ffi.new("cl_gl_object_type *"), ffi.new("cl_GLuint *")
    try:
        memory._api.clGetGLObjectInfo(handle, kind, name)
    except OpenCLError as error:
        if error.code != c.CL_INVALID_GL_OBJECT:
            raise
        raise ValueError(f"{memory!r} was not made from a GL object") from None
    return ObjectType(kind[0]), name[0]


def _device_for(current: _CurrentGL, candidates: list[Device]) -> Device:
    """The candidate that runs the GL context, or else one that can share with it."""
    refusal = None
    for parameter in (c.CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR, c.CL_DEVICES_FOR_GL_CONTEXT_KHR):
        for device in candidates:
            if _EXTENSION not in device.extensions:
                return device
            properties = [c.CL_CONTEXT_PLATFORM, device._api.platform, *current.properties, 0]
            try:
                if device._ptr in sizes(
                    query(device._api.clGetGLContextInfoKHR, properties, parameter)
                ):
                    return device
            except OpenCLError as error:  # as when the GL context is another vendor's
                refusal = error
    names = " or ".join(repr(device._label) for device in candidates)
    raise UnsupportedError(
        f"device {names} does not support sharing with the current {current.system} context"
    ) from refusal


class _CurrentGL(NamedTuple):
    """This thread's GL context."""

    system: str
    properties: list[int]
    gl_finish: int

    def properties_for(self, device: Device) -> list[int]:
        if self.system == "CGL" and _EXTENSION not in device.extensions:
            return [_APPLE_SHARE_GROUP, self.properties[1]]
        return self.properties

    def finish(self) -> None:
        if self.gl_finish:
            ffi.cast("void __stdcall(*)(void)", self.gl_finish)()


_LIBRARIES = (
    ("GLX", "libGLX.so.0"),
    ("GLX", "libGL.so.1"),
    ("EGL", "libEGL.so.1"),
    ("EGL", "libEGL.dll"),
    ("WGL", "opengl32.dll"),
    ("CGL", "/System/Library/Frameworks/OpenGL.framework/OpenGL"),
)
# The function that gives the current context, then the display's function and property.
_SYSTEMS = {
    "GLX": ("glXGetCurrentContext", "glXGetCurrentDisplay", c.CL_GLX_DISPLAY_KHR),
    "EGL": ("eglGetCurrentContext", "eglGetCurrentDisplay", c.CL_EGL_DISPLAY_KHR),
    "WGL": ("wglGetCurrentContext", "wglGetCurrentDC", c.CL_WGL_HDC_KHR),
    "CGL": ("CGLGetCurrentContext", "CGLGetShareGroup", c.CL_CGL_SHAREGROUP_KHR),
}
_FUNCTION_FINDERS = {"GLX": "glXGetProcAddressARB", "EGL": "eglGetProcAddress"}


def _current_gl() -> _CurrentGL | None:
    for system, path in _LIBRARIES:
        get_context, get_display, display_key = _SYSTEMS[system]
        library = _loaded_library(path)
        if not hasattr(library, get_context) or not (context := _call(library, get_context)):
            continue
        if system == "CGL":
            properties = [display_key, _call(library, get_display, ctypes.c_void_p(context))]
        else:
            properties = [c.CL_GL_CONTEXT_KHR, context, display_key, _call(library, get_display)]
        if system in _FUNCTION_FINDERS:
            gl_finish = _call(library, _FUNCTION_FINDERS[system], b"glFinish")
        else:
            gl_finish = ctypes.cast(library.glFinish, ctypes.c_void_p).value or 0
        return _CurrentGL(system, properties, gl_finish)
    return None


def _loaded_library(path: str) -> Any:
    """A library, or None. One that the program has not loaded cannot have a current context."""
    try:
        if sys.platform == "win32":
            return ctypes.WinDLL(path)
        return ctypes.CDLL(path, mode=os.RTLD_NOLOAD)
    except OSError:
        return None


def _call(library: Any, name: str, *arguments: object) -> int:
    """Call a function that returns a pointer."""
    function = getattr(library, name)
    function.restype = ctypes.c_ssize_t
    return int(function(*arguments))
