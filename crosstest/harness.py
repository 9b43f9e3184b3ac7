"""Proves that the other suites can fail, by having Floe compile a module with a planted fault."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from crosstest import whole_programs
from crosstest.ops import suite as ops
from crosstest.suite import Test
from devkit import toolchain
from devkit.bisect import Mixer
from devkit.process import Failure, run
from devkit.programs import PROGRAMS
from devkit.targets import Target
from devkit.toolchain import Floe

# A pattern in LLVM IR, and its replacement.
Fault = tuple[str, str]


@dataclass(frozen=True)
class Saboteur(Floe):
    fault: Fault = ("", "")

    def compile(self, bitcode: Path, output: Path, filetype: str = "obj") -> Path:
        source = output.with_name("sabotaged.ll")
        source.write_text(re.sub(*self.fault, run([toolchain.LLVM_DIS, bitcode, "-o", "-"])))
        run([toolchain.LLVM_AS, source])
        return super().compile(source.with_suffix(".bc"), output, filetype)


def _sabotaged(floe: Floe, fault: Fault) -> Floe:
    return Saboteur(floe.path, floe.target, floe.level, floe.flags, floe.emulated, fault)


def _expect_report(test: Test, fault: Fault, report: str, floe: Floe, work: Path) -> None:
    try:
        test.check(_sabotaged(floe, fault), work)
    except Failure as failure:
        if not re.search(report, str(failure)):
            raise Failure(f"expected a report that matches {report!r}, but got:\n{failure}")
    else:
        raise Failure(f"{test.name} passes in spite of the fault")


def _bisect_names_the_faulty_function(floe: Floe, work: Path) -> None:
    program, target = PROGRAMS["bzip2"], floe.target
    fault = (r"(?s)(define [^\n]*@BZ2_hbAssignCodes\(.*?)\bshl\b[a-z ]* i32", r"\1lshr i32")
    mixer = Mixer(program.bitcode(target), lambda file: program.command(file, target, 1),
                  _sabotaged(floe, fault), work)
    if (guilty := mixer.first_guilty()) != "BZ2_hbAssignCodes":
        raise Failure(f"the search blames {guilty}")


def tests(target: Target) -> Iterator[Test]:
    def reports(claim: str, suite: Iterable[Test], name: str, fault: Fault, report: str) -> Test:
        victim = next(test for test in suite if test.name == name)
        return Test(claim, partial(_expect_report, victim, fault, report))

    yield reports("wrong-result", ops.tests(target), "divide/i32", ("= udiv", "= urem"),
                  r"udiv, by floe:\n  given a .*1\n  given b .*1\n  llc .*1\n  floe .*0\n")
    yield reports("wrong-lane", ops.tests(target), "shuffle/v4f32",
                  ("<i32 3, i32 2, i32 1, i32 0>", "<i32 3, i32 2, i32 1, i32 1>"),
                  "shuffle.reverse, by floe")
    yield reports("wide-load", ops.tests(target), "memory/i24",
                  (r"%a = load i24, ptr %pa, align 1",
                   "%w = load volatile i32, ptr %pa, align 1\n%a = trunc i32 %w to i24"),
                  r"copy.mem, by floe:\n.*\n  floe: Segmentation fault")
    yield reports("stray-store", ops.tests(target), "memory/i8",
                  ("ret void", "%s = getelementptr i8, ptr %out, i32 -1\n"
                   "store i8 0, ptr %s\nret void"), "floe wrote outside 'out'")
    # Caller and callee still agree with each other.
    yield reports("wrong-convention", ops.tests(target), "abi/i128",
                  (r"callee\(ptr %out, ptr %pb", "callee(ptr %pb, ptr %out"), "by floe calling llc")
    yield reports("failing-case", whole_programs.cases(target), "fcmp_nan.ll",
                  ("fcmp oeq", "fcmp ueq"), "exited with 4")
    yield reports("wrong-output", whole_programs.programs(target), "bzip2",
                  (", 16777619", ", 16777621"), r"(?s)the output differs.*\n-prose.*\n\+prose")
    yield Test("bisect", _bisect_names_the_faulty_function)
