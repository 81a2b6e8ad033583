"""Kernels."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, cast

from clwrap._cdef import constants as c
from clwrap._cdef.binding import ffi
from clwrap._device.context import Context
from clwrap._device.device import Device
from clwrap._driver.api import query
from clwrap._driver.handle import Handle, own
from clwrap._driver.info import Info, ask, number, sizes, text
from clwrap._driver.resource import Resource, expect, foreign, retain_if
from clwrap._kernel.calls import SourceText
from clwrap._kernel.converters import Frozen
from clwrap._kernel.faults import Locate, plain_place
from clwrap._kernel.group_info import SubGroupInfo, WorkGroupInfo
from clwrap._kernel.host_arrays import HostArrays
from clwrap._kernel.launcher import Launcher
from clwrap._kernel.names import Names
from clwrap._kernel.signature import Parameter, read_parameters, unknown_parameter
from clwrap._kernel.work_size import Size, as_range
from clwrap._memory.svm import SVM
from clwrap._queue.event import Event, WaitFor
from clwrap._queue.queue import CommandQueue, open_state
from clwrap._queue.release import own_deferred
from clwrap._runtime import process
from clwrap._runtime.locks import RLock

Method = TypeVar("Method", bound=Callable[..., Any])

if TYPE_CHECKING or process.speedups is None:

    class _Launchable:
        """With the C module, this base holds `_plan`, and takes calls without building a tuple."""

else:
    _Launchable = process.speedups.Launchable


def _accelerated(submit: Method) -> Method:
    """Put the C module in front of `submit`. It hands on whatever it cannot do."""
    return submit if process.speedups is None else cast(Method, process.speedups.Launch(submit))


class Kernel(Resource, _Launchable):
    """A kernel of a program, from `program.kernels`. Call it to launch it.

    Every argument is checked against the kernel's own signature. Threads can share a kernel.

    A call returns an `Event` without waiting.

    Examples:
        >>> context = cl.Context()
        >>> queue = cl.CommandQueue(context)
        >>> x = cl.Buffer.from_array(context, [1, 2, 3], np.int32)
        >>> source = "kernel void times(global int *x, int k) { x[get_global_id(0)] *= k; }"
        >>> times = cl.Program(context, source).kernels["times"]
        >>> times(queue, x.size, x, k=10).wait()
        >>> x.read(queue)
        array([10, 20, 30], dtype=int32)
    """

    num_args = Info(c.CL_KERNEL_NUM_ARGS, number)
    """The number of parameters to the driver, which has several for each `ARRAY`."""
    attributes = Info(c.CL_KERNEL_ATTRIBUTES, text)
    """The attributes in the source, such as `reqd_work_group_size(64,1,1)`."""

    _name: str
    _context: Context
    _devices: tuple[Device, ...]
    _parameters: tuple[Parameter, ...] | None
    _names: Names
    _sources: Sequence[SourceText] = ()
    _locate: Locate = staticmethod(plain_place)
    _is_sanitized = True  # clwrap's own kernels are not
    _program: weakref.ref[Resource]  # weak, since the program caches its kernels
    _launcher: Launcher | None = None
    _plan: object
    _starting: RLock  # one launcher only: bound kernels and indirect SVM depend on it

    def __init__(self) -> None:
        raise TypeError("kernels are not constructed: get one from program.kernels[name]")

    @classmethod
    def _new(
        cls,
        program: Resource,
        context: Context,
        devices: tuple[Device, ...],
        name: str,
        handle: Handle,
        parameters: tuple[Parameter, ...] | None,
    ) -> Kernel:
        kernel = cls.__new__(cls)
        kernel._name, kernel._context, kernel._devices = name, context, devices
        kernel._parameters, kernel._program = parameters, weakref.ref(program)
        kernel._names = Names(name, parameters)
        kernel._starting = RLock()
        kernel._attach(context._api, handle, program)
        context._adopt(kernel)  # it may outlive its program
        return kernel

    @classmethod
    def from_int_ptr(
        cls, ptr: int, context: Context | None = None, *, retain: bool = True
    ) -> Kernel:
        """Wrap another library's `cl_kernel`.

        `ptr` is the handle, and `context` its context, if you have that wrapped already. With
        `retain=False`, this takes over the caller's reference.
        """
        api, ptr = foreign(ptr)

        def about(parameter: int) -> bytes:
            return query(api.clGetKernelInfo, ptr, parameter)

        context = Context._of_foreign(number(about(c.CL_KERNEL_CONTEXT)), context)
        name = text(about(c.CL_KERNEL_FUNCTION_NAME))
        name = name.removeprefix(api.quirks.prefix_of_built_in_names)
        program_ptr = number(about(c.CL_KERNEL_PROGRAM))
        devices = context._devices_of_program(program_ptr)
        api.clRetainProgram(program_ptr)
        program = own_deferred(context, "Program", program_ptr)
        retain_if(retain, api, "Kernel", ptr)
        handle = own(api, "Kernel", ptr, program)
        return cls._new(context, context, devices, name, handle, read_parameters(api, handle))

    @property
    def name(self) -> str:
        """The kernel's name in the source."""
        return self._name

    @property
    def context(self) -> Context:
        """The kernel's context."""
        return self._context

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        """The signature. Where the driver does not know it, each `type_name` is empty."""
        if self._parameters is not None:
            return self._parameters
        converters = (self._launcher or self._start_launcher()).converters
        return tuple(
            unknown_parameter(index, converter.address_space)
            for index, converter in enumerate(converters)
        )

    def __call__(
        self,
        /,
        queue: CommandQueue,
        size: Size,
        *args: object,
        local_size: Size | None = None,
        offset: Size | None = None,
        wait_for: WaitFor = (),
        **by_name: object,
    ) -> Event:
        """Launch the kernel. Returns the command's event, without waiting.

        Args:
            queue: The queue.
            size: The number of work items: an integer, or a tuple in (x, y, z) order.
            *args: The kernel's arguments: memory for a pointer, and a number for a value.
            local_size: The size of a work group. By default the driver chooses.
            offset: The first global id.
            wait_for: Events to wait for.
            **by_name: The rest of the kernel's arguments. A parameter that is named like one of the
                above goes by position.
        """
        launcher = self._launcher or self._start_launcher()
        arguments = self._names.completed(args, by_name) if by_name else args
        event: Event = launcher.launch(queue, size, arguments, local_size, offset, wait_for, True)
        return event

    @_accelerated
    def submit(
        self,
        /,
        queue: CommandQueue,
        size: Size,
        *args: object,
        local_size: Size | None = None,
        offset: Size | None = None,
        wait_for: WaitFor = (),
        **by_name: object,
    ) -> None:
        """Launch the kernel as a call does, without waiting. It makes no event, so is cheaper."""
        launcher = self._launcher or self._start_launcher()
        arguments = self._names.completed(args, by_name) if by_name else args
        launcher.launch(queue, size, arguments, local_size, offset, wait_for, False)

    def bind(self, /, *args: object, **by_name: object) -> BoundKernel:
        """Check all the kernel's arguments now, and keep them in a `BoundKernel` for many launches.

        That is called with only a queue and a size. Nothing is launched yet.
        """
        launcher = self._launcher or self._start_launcher()
        arguments = self._names.completed(args, by_name) if by_name else args
        settings = launcher.convert(arguments)
        kept = [
            Frozen(converter, setting) if isinstance(setting, bytes) else argument
            for converter, setting, argument in zip(
                launcher.converters, settings, arguments, strict=True
            )
        ]
        return BoundKernel._of(self, tuple(kept))

    def run(
        self,
        /,
        queue: CommandQueue,
        size: Size,
        *args: object,
        local_size: Size | None = None,
        offset: Size | None = None,
        wait_for: WaitFor = (),
        **by_name: object,
    ) -> None:
        """Launch the kernel on host arrays too, and wait.

        Host arrays are copied to the device at once. Those behind a pointer that is not `const`,
        or an image that is not `read_only`, are copied back.

        The arguments are those of a call.

        Examples:
            >>> context = cl.Context()
            >>> queue = cl.CommandQueue(context)
            >>> source = "kernel void times(global int *x, int k) { x[get_global_id(0)] *= k; }"
            >>> x = np.array([1, 2, 3], np.int32)
            >>> cl.Program(context, source).kernels["times"].run(queue, x.size, x, 10)
            >>> x
            array([10, 20, 30], dtype=int32)
        """
        launcher = self._launcher or self._start_launcher()
        open_state(queue)
        arguments = self._names.completed(args, by_name) if by_name else args
        staged = HostArrays(launcher.converters, arguments)
        options: dict[str, Any] = {"local_size": local_size, "offset": offset, "wait_for": wait_for}
        self(queue, size, *staged.arguments, **options).wait()
        staged.copy_back(queue)

    def clone(self) -> Kernel:
        """Another kernel of the same function, with its own handle and lifetime."""
        api, original = self._api, self._open()
        if all(device.numeric_version >= (2, 1) for device in self._devices):
            with self._starting:  # this call is not thread-safe
                ptr = api.clCloneKernel(original)
        else:
            ptr = api.clCreateKernel(original.owner, self._query(c.CL_KERNEL_FUNCTION_NAME))
        handle = own(api, "Kernel", ptr, original.owner)
        parent = self._program() or self._context
        clone = self._new(
            parent, self._context, self._devices, self._name, handle, self._parameters
        )
        clone._sources, clone._locate = self._sources, self._locate
        if self._launcher is not None and self._launcher.indirect:
            clone.set_indirect_svm(self._launcher.indirect)
        return clone

    def set_indirect_svm(self, allocations: Iterable[SVM]) -> None:
        """Declare, and keep alive, the SVM that later launches reach only through pointers."""
        listed = (allocations,) if isinstance(allocations, SVM) else tuple(allocations)
        for memory in listed:
            self._context._check_owns(expect(memory, SVM, "each allocation").context, memory)
        launcher = self._launcher or self._start_launcher()
        self._plan = None  # first: the C module does not declare them
        launcher.declare_indirect(listed)
        self._plan = launcher.plan(self._names.in_a_launch())

    def work_group_info(self, device: Device | None = None) -> WorkGroupInfo:
        """The kernel's needs and limits on a device; by default, on the context's first."""
        subject = (self._open(), self._context._device(device)._open())

        def about(parameter: int) -> bytes:
            return query(self._api.clGetKernelWorkGroupInfo, *subject, parameter)

        required = sizes(about(c.CL_KERNEL_COMPILE_WORK_GROUP_SIZE))
        return WorkGroupInfo(
            number(about(c.CL_KERNEL_WORK_GROUP_SIZE)),
            number(about(c.CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE)),
            required if any(required) else None,
            number(about(c.CL_KERNEL_LOCAL_MEM_SIZE)),
            number(about(c.CL_KERNEL_PRIVATE_MEM_SIZE)),
        )

    def sub_group_info(self, local_size: Size, device: Device | None = None) -> SubGroupInfo:
        """How a device splits a work group of `local_size` into sub-groups."""
        device = self._context._device(device)
        is_core = device.numeric_version >= (2, 1) and device.max_num_sub_groups > 0
        device._require(is_core or "cl_khr_subgroups" in device.extensions, "sub-groups")
        group = as_range(f"kernel {self._name!r}", "local_size", local_size)
        if 0 in group:
            raise ValueError(f"local_size must be at least 1, got {local_size}")
        api = self._api
        get_info = api.clGetKernelSubGroupInfo if is_core else api.clGetKernelSubGroupInfoKHR

        def about(parameter: int, lengths: Sequence[int] = ()) -> int:
            given = ffi.new("size_t[]", lengths) if lengths else ffi.NULL
            size, answer = ffi.sizeof("size_t"), ffi.new("size_t *")
            subject = (self._open(), device._open(), parameter, size * len(lengths), given)
            get_info(*subject, size, answer, ffi.NULL)
            return int(answer[0])

        count = c.CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE
        if is_core:
            most = about(c.CL_KERNEL_MAX_NUM_SUB_GROUPS)
        else:  # the extension lacks that query
            most = about(count, (self.work_group_info(device).work_group_size,))
        return SubGroupInfo(
            about(c.CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, group), about(count, group), most
        )

    def suggested_local_size(
        self, queue: CommandQueue, size: Size, *args: object, offset: Size | None = None
    ) -> tuple[int, ...]:
        """The `local_size` that the driver would choose for this launch."""
        launcher = self._launcher or self._start_launcher()
        return launcher.suggest(open_state(queue), size, args, offset)

    def info(self, parameter: int) -> bytes:
        """Ask for a vendor's info parameter by number. Returns the raw answer."""
        return ask(self, parameter, f"info parameter {parameter:#x}")

    def _start_launcher(self) -> Launcher:
        program = cast(Handle, self._open().owner)
        parameters = self.num_args if self._parameters is None else self._parameters
        with self._starting:
            if (launcher := self._launcher) is None:
                symbol = self._query(c.CL_KERNEL_FUNCTION_NAME)
                launcher = Launcher(
                    self._name,
                    symbol,
                    self._context,
                    self._devices,
                    program,
                    parameters,
                    self._sources,
                    self._locate,
                )
                launcher.is_sanitized = self._is_sanitized
                self._plan, self._launcher = launcher.plan(self._names.in_a_launch()), launcher
        if self._handle is None:  # closed meanwhile, by another thread
            self._plan = self._launcher = None
        return launcher

    def _query(self, parameter: int) -> bytes:
        return query(self._api.clGetKernelInfo, self._open(), parameter)

    def _close(self, wait: bool) -> None:
        super()._close(wait)
        self._plan = self._launcher = None

    def _describe(self) -> str:
        parameters = "..." if self._parameters is None else ", ".join(map(str, self._parameters))
        return f"{self._name}({parameters})"


class BoundKernel(_Launchable):
    """A kernel with all its arguments, from `kernel.bind`. It keeps them alive.

    Examples:
        >>> context = cl.Context()
        >>> queue = cl.CommandQueue(context)
        >>> x = cl.Buffer.from_array(context, [1, 2, 3], np.int32)
        >>> source = "kernel void times(global int *x, int k) { x[get_global_id(0)] *= k; }"
        >>> double = cl.Program(context, source).kernels["times"].bind(x, k=2)
        >>> for _ in range(3):
        ...     double.submit(queue, x.size)
        >>> x.read(queue)
        array([ 8, 16, 24], dtype=int32)
    """

    _kernel: Kernel
    _arguments: tuple[object, ...]

    def __init__(self) -> None:
        raise TypeError("bound kernels are not constructed: call kernel.bind")

    @classmethod
    def _of(cls, kernel: Kernel, arguments: tuple[object, ...]) -> BoundKernel:
        bound = cls.__new__(cls)
        bound._kernel, bound._arguments = kernel, arguments
        return bound

    def __call__(
        self,
        /,
        queue: CommandQueue,
        size: Size,
        *,
        local_size: Size | None = None,
        offset: Size | None = None,
        wait_for: WaitFor = (),
        **by_name: object,
    ) -> Event:
        """Launch the kernel. Returns the command's event, without waiting.

        `size` and the options are as for a `Kernel`. Arguments by name replace the bound ones, for
        this launch only.
        """
        kernel, args = self._kernel, self._arguments
        launcher = kernel._launcher or kernel._start_launcher()
        arguments = kernel._names.replaced(args, by_name) if by_name else args
        event: Event = launcher.launch(queue, size, arguments, local_size, offset, wait_for, True)
        return event

    @_accelerated
    def submit(
        self,
        /,
        queue: CommandQueue,
        size: Size,
        *,
        local_size: Size | None = None,
        offset: Size | None = None,
        wait_for: WaitFor = (),
        **by_name: object,
    ) -> None:
        """Launch the kernel as a call does, without waiting. It makes no event, so is cheaper."""
        kernel, args = self._kernel, self._arguments
        launcher = kernel._launcher or kernel._start_launcher()
        arguments = kernel._names.replaced(args, by_name) if by_name else args
        launcher.launch(queue, size, arguments, local_size, offset, wait_for, False)

    def __copy__(self) -> BoundKernel:
        return self._of(self._kernel, self._arguments)

    def __repr__(self) -> str:
        return f"<BoundKernel {self._kernel._describe()}>"


if process.speedups is not None:
    process.speedups.take_calls(Kernel, BoundKernel)
