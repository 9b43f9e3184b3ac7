"""The suites that link and run a whole program: a small self-checking one, or a real one."""

import difflib
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from crosstest.runner.suite import Test, Translate, directly, through_assembler
from devkit.compilers import toolchain
from devkit.compilers.targets import Target
from devkit.compilers.toolchain import Floe
from devkit.programs.catalog import PROGRAMS, Program
from devkit.system.paths import ROOT
from devkit.system.process import Failure, run

_CASES = ROOT / "crosstest/cases"
_STANDARD = "-std=c++20"
_QUOTED_DIFF_LINES = 16


def case_sources(target: Target, folder: str = "") -> list[Path]:
    """NAME.ARCHITECTURE.c is for that architecture alone."""
    return [source for source in sorted((_CASES / folder).iterdir())
            if source.is_file() and source.suffixes[:-1] in ([], [f".{target.architecture}"])]


def compile_case(source: Path, target: Target, flags: Sequence[str],
                 clang: str = toolchain.CLANG) -> Path:
    """A comment that starts with "Flags:" has the last word."""
    own = " ".join(re.findall(r"(?m)^// Flags: (.*)", source.read_text())).split()
    flags = [*flags, *([_STANDARD] if source.suffix == ".cc" else []), *own]
    return toolchain.compile_c(source, target, flags, clang)


def case_modules(target: Target) -> Iterator[tuple[str, Path, Callable[[], Path]]]:
    for source in case_sources(target):
        if source.suffix == ".ll":
            yield source.name, source, partial(toolchain.assemble_ir, source)
            continue
        for level in ("-O0", "-O2"):
            yield (f"{source.name}/clang{level}", source,
                   partial(compile_case, source, target, [level]))


def check_case(source: Path, bitcode: Callable[[], Path], translate: Translate, floe: Floe,
               work: Path) -> None:
    """A case with "#ifdef PEER" has a second half for GCC, and is linked in both orders."""
    objects = [translate(floe, bitcode(), work)]
    if "#ifdef PEER" in source.read_text():
        objects.append(toolchain.native_object(source, floe.target, ["-O2", _STANDARD, "-DPEER"]))
    for order in itertools.permutations(objects):
        executable = toolchain.link(order, floe.target, work / "case")
        run([*floe.target.runner, executable], timeout=toolchain.TIMEOUT_SECONDS)


def check_program(program: Program, translate: Translate, floe: Floe, work: Path,
                  optimized: bool = True) -> None:
    target = floe.target
    code = translate(floe, program.bitcode(target, optimized), work)
    compare_output(program, program.output([code], target, target.scale, work), floe)


def expect_output(actual: str, expected: str, advice: str = "") -> None:
    if actual != expected:
        diff = difflib.unified_diff(expected.split("\n"), actual.split("\n"), "llc", "floe",
                                    n=0, lineterm="")
        raise Failure("\n".join([f"the output differs{advice}",
                                 *itertools.islice(diff, _QUOTED_DIFF_LINES)]))


def compare_output(program: Program, actual: str, floe: Floe) -> None:
    flag = " --unoptimized" if floe.level == toolchain.OPTIMIZER_LEVEL else ""
    expect_output(actual, program.expected_output(floe.target, floe.target.scale),
                  f"; try tools/bisect {program.name} -O{floe.level}{flag}")


def cases(target: Target, translate: Translate = directly) -> Iterator[Test]:
    for name, source, bitcode in case_modules(target):
        yield Test(name, partial(check_case, source, bitcode, translate))


def _check_collected(source: Path, linker: str, floe: Floe, work: Path) -> None:
    """The linker must keep the exception tables of the functions that it keeps."""
    floe = replace(floe, flags=(*floe.flags, "-function-sections", "-data-sections"))
    code = directly(floe, compile_case(source, floe.target, ["-O2"]), work)
    executable = toolchain.link([code], floe.target, work / "case",
                                flags=[f"-fuse-ld={linker}", "-Wl,--gc-sections"])
    run([*floe.target.runner, executable], timeout=toolchain.TIMEOUT_SECONDS)


def _check_retained(translate: Translate, linker: str, floe: Floe, work: Path) -> None:
    source = _CASES / "retained.c"
    code = translate(floe, compile_case(source, floe.target, ["-O2"]), work)
    executable = toolchain.link([code], floe.target, work / "case",
                                flags=[f"-fuse-ld={linker}", "-Wl,--gc-sections"])
    symbols = run([floe.target.tool("nm"), executable])
    kept = set(re.findall(r"(?:kept|dropped)_\w+", symbols))
    if kept != set(re.findall(r"kept_\w+", source.read_text())):
        raise Failure(f"the linker keeps {sorted(kept)}")


def collected(target: Target) -> Iterator[Test]:
    for linker in ("bfd", "gold"):
        yield Test(linker, partial(_check_collected, _CASES / "exceptions.cc", linker))
        for form, translate in ("obj", directly), ("asm", through_assembler):
            yield Test(f"{linker}/retained/{form}", partial(_check_retained, translate, linker))


def programs(target: Target, translate: Translate = directly) -> Iterator[Test]:
    for name, program in PROGRAMS.items():
        yield Test(name, partial(check_program, program, translate))


def assembly(target: Target) -> Iterator[Test]:
    yield from programs(target, through_assembler)
    yield from cases(target, through_assembler)
