"""The cases again, from other versions of clang and with the flags that real builds use."""

import random
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from crosstest.runner.suite import Test, directly
from crosstest.suites import whole_programs
from devkit.compilers.targets import Target
from devkit.system import packages

_CLANGS = ("clang-14", "clang-19", "clang-22")
_FLAGS = [("-O0", "-g"), ("-O1",), ("-O2", "-g"), ("-O3",), ("-Os",), ("-O2", "-flto"),
          ("-O2", "-flto=thin"), ("-O2", "-fstack-protector-strong"), ("-O2", "-fPIC"),
          ("-O2", "-ffunction-sections", "-fno-omit-frame-pointer")]
_X86_FLAGS = [("-O2", "-march=x86-64-v3")]
_QUICK_SHARE = 0.05
# Its own front end passes i128 wrongly, and has no _Float16 for x86-64.
_BEYOND_CLANG_14 = ("i128_args.x86_64.c", "half_and_quad.x86_64.c")
# For ThinLTO, it leaves the splitting of coroutines to the linker, so llc can't take them either.
_UNSPLIT_COROUTINES = "coroutines.cc/clang-22-O2-flto=thin"


def compile_case(source: Path, target: Target, clang: str, flags: Sequence[str]) -> Path:
    packages.require(clang)
    return whole_programs.compile_case(source, target, flags, clang)


def tests(target: Target) -> Iterator[Test]:
    rng = random.Random(1)
    for source in whole_programs.case_sources(target):
        for clang in _CLANGS:
            if source.suffix == ".ll" or (clang == "clang-14" and source.name in _BEYOND_CLANG_14):
                continue
            for flags in _FLAGS + (_X86_FLAGS if target.architecture == "x86_64" else []):
                bitcode = partial(compile_case, source, target, clang, flags)
                name = f"{source.name}/{clang}{''.join(flags)}"
                is_long = rng.random() > _QUICK_SHARE
                if name != _UNSPLIT_COROUTINES:
                    check = partial(whole_programs.check_case, source, bitcode, directly)
                    yield Test(name, check, is_long=is_long)
