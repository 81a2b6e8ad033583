"""`clwrap build`."""

import sys
import warnings

import clwrap as cl


def run(
    files: list[str], query: str | None, macros: list[str], include_dirs: list[str], options: str
) -> int:
    with cl.Context(query) as context, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", cl.BuildWarning)
        try:
            pairs = [macro.partition("=") for macro in macros]
            defines = {name.strip(): value if equals else 1 for name, equals, value in pairs}
            program = cl.Program.from_file(
                context, files, options=options, defines=defines, include_dirs=include_dirs
            )
        except OSError as error:
            return _mistake(f"{error.filename}: {error.strerror}" if error.filename else error)
        except ValueError as error:
            return _mistake(error)
        kernels = list(program.kernels.values())
        for warning in caught:
            print(warning.message, file=sys.stderr)
        print(f"Built {len(kernels)} kernel(s) for {context.devices[0].name}")
        for kernel in kernels:
            print(f"\n{_signature(kernel)}\n    {_needs(kernel.work_group_info())}")
    return 0


def _mistake(reason: object) -> int:
    print(f"clwrap: {reason}", file=sys.stderr)
    return 2


def _signature(kernel: cl.Kernel) -> str:
    parameters = ", ".join(map(str, kernel.parameters))
    return f"kernel void {kernel.name}({parameters})"


def _needs(info: cl.WorkGroupInfo) -> str:
    if info.compile_work_group_size is None:
        groups = f"up to {info.work_group_size}"
    else:
        groups = "exactly " + " x ".join(map(str, info.compile_work_group_size))
    return (
        f"work groups of {groups}; {info.local_mem_size} bytes of local memory, "
        f"{info.private_mem_size} of private"
    )
