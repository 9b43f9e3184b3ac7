"""Floe's own optimiser, on bitcode as a front end leaves it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from crosstest.runner.suite import Test, directly
from crosstest.suites import conformance, random_ir, whole_programs
from devkit.compilers import toolchain
from devkit.compilers.targets import Target
from devkit.compilers.toolchain import Floe
from devkit.programs.applications import APPLICATIONS
from devkit.programs.catalog import LIBRARIES, PROGRAMS, Program

_QUICK_PROGRAMS = ("lua", "bzip2")
# Only LLVM's own passes lower coroutines.
_NEED_LLVM = ("coroutines.cc",)


def _check_program(program: Program, floe: Floe, work: Path) -> None:
    target = floe.target
    code = directly(floe, program.bitcode(target, optimized=False), work)
    whole_programs.compare_output(program, program.output([code], target, target.scale, work), floe)


def _cases(target: Target) -> Iterator[Test]:
    own = whole_programs.case_sources(target, "unoptimized")
    for source in [*whole_programs.case_sources(target), *own]:
        if source.name in _NEED_LLVM:
            continue
        bitcode: Callable[[], Path] = partial(toolchain.assemble_ir, source)
        if source.suffix != ".ll":
            bitcode = partial(whole_programs.compile_case, source, target, toolchain.UNOPTIMIZED)
        yield Test(source.name, partial(whole_programs.check_case, source, bitcode, directly))


def _programs() -> Iterator[Test]:
    for name, program in (PROGRAMS | LIBRARIES | APPLICATIONS).items():
        yield Test(name, partial(_check_program, program), is_long=name not in _QUICK_PROGRAMS)


def tests(target: Target) -> Iterator[Test]:
    groups = {
        "cases": _cases(target),
        "programs": _programs(),
        "torture": conformance.torture(target, flavours={"clang": toolchain.UNOPTIMIZED}),
        "csmith": conformance.csmith(target, flavours=[toolchain.UNOPTIMIZED]),
        "random": random_ir.tests(target),
    }
    for group, members in groups.items():
        for test in members:
            yield replace(test, name=f"{group}/{test.name}", levels=(toolchain.OPTIMIZER_LEVEL,))
