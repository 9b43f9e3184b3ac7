"""The suites that link and run a whole program: a small self-checking one, or a real one."""

import difflib
import itertools
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from crosstest.suite import Test, Translate, directly, through_assembler
from devkit import toolchain
from devkit.paths import ROOT
from devkit.process import Failure, run
from devkit.programs import PROGRAMS, Program
from devkit.targets import Target
from devkit.toolchain import Floe

_CASES = ROOT / "crosstest/cases"
_QUOTED_DIFF_LINES = 16


def case_sources(target: Target) -> list[Path]:
    """NAME.ARCHITECTURE.c is for that architecture alone."""
    return [source for source in sorted(_CASES.iterdir())
            if source.suffixes[:-1] in ([], [f".{target.architecture}"])]


def _case_modules(target: Target) -> Iterator[tuple[str, Callable[[], Path]]]:
    for source in case_sources(target):
        if source.suffix == ".ll":
            yield source.name, partial(toolchain.assemble_ir, source)
        elif source.suffix == ".c":
            for level in ("-O0", "-O2"):
                yield (f"{source.name}/clang{level}",
                       partial(toolchain.compile_c, source, target, [level]))


def check_case(bitcode: Callable[[], Path], translate: Translate, floe: Floe, work: Path) -> None:
    executable = toolchain.link([translate(floe, bitcode(), work)], floe.target, work / "case")
    run([*floe.target.runner, executable], timeout=toolchain.TIMEOUT_SECONDS)


def check_program(program: Program, translate: Translate, floe: Floe, work: Path) -> None:
    target = floe.target
    code = translate(floe, program.bitcode(target), work)
    actual = program.output([code], target, target.scale, work)
    expected = program.expected_output(target, target.scale)
    if actual != expected:
        diff = difflib.unified_diff(expected.split("\n"), actual.split("\n"), "llc", "floe",
                                    n=0, lineterm="")
        raise Failure("\n".join([
            f"the output differs; try tools/bisect {program.name} -O{floe.level}",
            *itertools.islice(diff, _QUOTED_DIFF_LINES)]))


def cases(target: Target, translate: Translate = directly) -> Iterator[Test]:
    for name, bitcode in _case_modules(target):
        yield Test(name, partial(check_case, bitcode, translate))


def programs(target: Target, translate: Translate = directly) -> Iterator[Test]:
    for name, program in PROGRAMS.items():
        yield Test(name, partial(check_program, program, translate))


def assembly(target: Target) -> Iterator[Test]:
    yield from programs(target, through_assembler)
    yield from cases(target, through_assembler)
