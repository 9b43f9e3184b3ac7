"""Command-line options and argument types that several scripts take."""

import argparse
import re
import shlex
import shutil
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import TypeVar

from devkit.compilers.targets import TARGETS, X86_64, Target
from devkit.compilers.toolchain import Floe, build_floe

T = TypeVar("T")


def key_of(names: Collection[str]) -> Callable[[str], str]:
    """Like `choices`, which rejects an empty list of positional arguments."""
    def check(name: str) -> str:
        if name not in names:
            raise argparse.ArgumentTypeError(f"'{name}' is not one of {', '.join(names)}")
        return name

    return check


def keys_of(names: Collection[str]) -> Callable[[str], list[str]]:
    return lambda text: list(map(key_of(names), text.split(",")))


def entry_of(table: Mapping[str, T]) -> Callable[[str], T]:
    return lambda name: table[key_of(table)(name)]


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def executable(text: str) -> Path:
    path = shutil.which(Path(text).absolute()) or shutil.which(text)
    if path is None:
        raise argparse.ArgumentTypeError(f"'{text}' is not an executable")
    return Path(path)


def add_target(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--target", type=entry_of(TARGETS), default=X86_64,
                        help=f"{', '.join(TARGETS)} (default: {X86_64.name})")


def add_floe(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--floe", type=executable, metavar="PATH",
                        help="the command to use (default: build this checkout's)")
    parser.add_argument("--arm32-floe", type=executable, metavar="PATH",
                        help="likewise, the build for an ARM32 host, which runs programs there")
    parser.add_argument("--floe-flag", dest="floe_flags", action="append", default=[],
                        metavar="FLAG", help="a flag for Floe, as in --floe-flag=--threads=1")
    parser.add_argument("--flags", dest="floe_flags", action="extend", type=shlex.split,
                        metavar="FLAGS", help="several, as in --flags='--threads=1 -mcpu=znver3'")


def floe(arguments: argparse.Namespace, target: Target, level: int, *flags: str) -> Floe:
    """The compiler that the options of add_floe describe."""
    return Floe(arguments.floe or build_floe(), target, level, (*flags, *arguments.floe_flags),
                arguments.arm32_floe)
