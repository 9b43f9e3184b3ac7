"""Floe's own optimiser, on bitcode as a front end leaves it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from crosstest.runner.suite import Test, directly
from crosstest.suites import (conformance, in_process, libraries, producers, random_ir,
                              self_hosting, whole_programs)
from crosstest.suites.generated import suite as generated
from crosstest.suites.sandbox import suite as sandbox
from devkit.compilers import toolchain
from devkit.compilers.targets import Target
from devkit.compilers.toolchain import Floe
from devkit.programs.applications import APPLICATIONS
from devkit.programs.catalog import LIBRARIES, PROGRAMS, Program
from devkit.programs.guests import GUESTS
from devkit.system.process import Failure

_QUICK_PROGRAMS = ("lua", "bzip2", "containers", "stencil")
# Only LLVM's own passes lower coroutines.
_NEED_LLVM = ("coroutines.cc",)
_TORTURE_FLAVOURS = {"clang": toolchain.UNOPTIMIZED}


def _case_modules(target: Target) -> Iterator[tuple[Path, Callable[[], Path]]]:
    own = whole_programs.case_sources(target, "unoptimized")
    for source in [*whole_programs.case_sources(target), *own]:
        if source.suffix == ".ll":
            yield source, partial(toolchain.assemble_ir, source)
        elif source.name not in _NEED_LLVM:
            yield source, partial(whole_programs.compile_case, source, target,
                                  toolchain.UNOPTIMIZED)


def _cases(target: Target) -> Iterator[Test]:
    for source, bitcode in _case_modules(target):
        yield Test(source.name, partial(whole_programs.check_case, source, bitcode, directly))


def _producers(target: Target) -> Iterator[Test]:
    """Each version of LLVM writes the attributes that the optimiser trusts in its own way."""
    for source in whole_programs.case_sources(target, "unoptimized"):
        for clang in ("clang-14", "clang-22") if source.suffix != ".ll" else ():
            bitcode = partial(producers.compile_case, source, target, clang, toolchain.UNOPTIMIZED)
            yield Test(f"{source.name}/{clang}",
                       partial(whole_programs.check_case, source, bitcode, directly),
                       is_long=source.name != "calls.c")


def _program(program: Program, check: Callable[..., None], *arguments: object) -> Test:
    return Test(program.name, partial(check, program, *arguments, optimized=False),
                is_long=program.name not in _QUICK_PROGRAMS)


def _check_default(program: Program, floe: Floe, work: Path, optimized: bool) -> None:
    """-O2 must do as -O3 does if LLVM hasn't optimised the module, and as -O1 does if it has."""
    bitcode, level = program.bitcode(floe.target, optimized), 1 if optimized else floe.level
    objects = {replace(floe, level=n).compile(bitcode, work / "a.o").read_bytes()
               for n in (2, level)}
    if len(objects) > 1:
        raise Failure(f"-O2 and -O{level} differ on {bitcode}")


def _defaults() -> Iterator[Test]:
    for program in (PROGRAMS | LIBRARIES | APPLICATIONS).values():
        for name, optimized in ("before-llvm", False), ("after-llvm", True):
            yield Test(f"{program.name}/{name}",
                       partial(_check_default, program, optimized=optimized),
                       is_long=program.name not in _QUICK_PROGRAMS)


def _in_process(target: Target, mode: tuple[str, ...]) -> Iterator[Test]:
    for source, bitcode in _case_modules(target):
        yield Test(source.name, partial(in_process.check_case, source, bitcode, mode))
    for program in (PROGRAMS | LIBRARIES | APPLICATIONS).values():
        yield _program(program, in_process.check_program, mode)


def _guests(target: Target) -> Iterator[Test]:
    for source, bitcode in _case_modules(target):
        if sandbox.CASES.match(source.name):
            yield Test(source.name, partial(sandbox.check_case, bitcode))
    for program in GUESTS.values():
        yield _program(program, sandbox.check_program)


def tests(target: Target) -> Iterator[Test]:
    groups = {
        "cases": _cases(target),
        "producers": _producers(target),
        "programs": (_program(program, whole_programs.check_program, directly)
                     for program in (PROGRAMS | APPLICATIONS).values()),
        "libraries": libraries.tests(target, optimized=False),
        "self-hosting": self_hosting.tests(target, optimized=False),
        "torture": conformance.torture(target, flavours=_TORTURE_FLAVOURS),
        "csmith": conformance.csmith(target, flavours=[toolchain.UNOPTIMIZED]),
        "random": random_ir.tests(target),
        "generated": generated.tests(target),
        "default": _defaults(),
        **{name: _in_process(target, mode) for name, mode in in_process.MODES.items()},
        "sandbox": _guests(target),
    }
    for group, members in groups.items():
        for test in members:
            yield replace(test, name=f"{group}/{test.name}", levels=(toolchain.OPTIMIZER_LEVEL,))
