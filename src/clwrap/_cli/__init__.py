"""The `clwrap` command. Its status is 0 if all is well, 1 if not, and 2 for a mistaken call."""

from __future__ import annotations

import argparse
import io
import os
import sys
from collections.abc import Sequence

import clwrap
from clwrap._cli import build, cache, check, doctor, info

_INTERRUPTED = 130
_LONGEST_TIMEOUT = 86400


def main(arguments: Sequence[str] | None = None) -> int:
    options = vars(_parser().parse_args(arguments))
    run = options.pop("run")
    if isinstance(sys.stdout, io.TextIOWrapper):  # names come from drivers and files
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status: int = run(**options)
        sys.stdout.flush()
    except clwrap.Error as error:
        print(f"clwrap: {error}", file=sys.stderr)
        return 1
    except BrokenPipeError:  # the reader has seen enough; Python would flush again at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED
    return status


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="clwrap", description="Inspect and test OpenCL.")
    parser.add_argument("--version", action="version", version=f"clwrap {clwrap.__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(name: str, run: object, purpose: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=purpose, description=purpose)
        command.set_defaults(run=run)
        return command

    command = add("info", info.run, "list the platforms and devices")
    command.add_argument("--json", action="store_true", dest="as_json", help="every property")

    command = add("doctor", doctor.run, "say why a device is missing, and how to fix that")
    _add_timeout(command, doctor.DEFAULT_TIMEOUT, "driver")

    command = add("check", check.run, "test each device, and print a report")
    _add_device(command, "all of them")
    _add_timeout(command, check.DEFAULT_TIMEOUT, "group of tests")
    command.add_argument("--quick", action="store_true", help="leave out the arrays")

    command = add("build", build.run, "compile OpenCL C; print diagnostics and signatures")
    command.add_argument("files", nargs="+", metavar="FILE.cl", help="several are built as one")
    _add_device(command, "the best one")
    for flag, name, metavar, purpose in (
        ("-D", "macros", "NAME[=VALUE]", "define a macro"),
        ("-I", "include_dirs", "FOLDER", "look for included files here too"),
    ):
        command.add_argument(
            flag, dest=name, action="append", default=[], metavar=metavar, help=purpose
        )
    command.add_argument("--options", default="", help="for the compiler: --options=-cl-std=CL3.0")

    command = add("cache", cache.run, "show or clear the build cache")
    command.add_argument("--clear", action="store_true", help="delete every entry")
    return parser


def _add_device(command: argparse.ArgumentParser, default: str) -> None:
    purpose = f"gpu, cpu, a position such as 0:1, or part of a name (default: {default})"
    command.add_argument("-d", "--device", dest="query", metavar="QUERY", help=purpose)


def _add_timeout(command: argparse.ArgumentParser, default: float, subject: str) -> None:
    purpose = f"the time that each {subject} gets (default: {default:g})"
    command.add_argument(
        "--timeout", type=_seconds, default=default, metavar="SECONDS", help=purpose
    )


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = 0
    if not 0 < seconds <= _LONGEST_TIMEOUT:
        raise argparse.ArgumentTypeError(
            f"expected more than 0 and at most {_LONGEST_TIMEOUT} seconds, got {text!r}"
        )
    return seconds
