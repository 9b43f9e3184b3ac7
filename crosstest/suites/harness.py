"""Proves that the other suites can fail, given a planted fault or a missing tool."""

import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from crosstest.fuzz import seeds
from crosstest.runner.jobs import Job, run_jobs
from crosstest.runner.record import Record
from crosstest.runner.suite import CannotRun, NoReference, Test
from crosstest.suites import conformance, whole_programs
from crosstest.suites.command import expect, expect_match
from crosstest.suites.generated import suite as generated
from crosstest.suites.ops import suite as ops
from crosstest.suites.strict import suite as strict
from devkit.bisect.mixer import Mixer
from devkit.bisect.optimizer import Search
from devkit.bisect.trials import Trials
from devkit.compilers import toolchain
from devkit.compilers.targets import Target
from devkit.compilers.toolchain import Floe
from devkit.programs.catalog import PROGRAMS
from devkit.system.process import Failure, run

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
    bitcode = program.bitcode(target)
    trials = Trials(toolchain.llc_object(bitcode, target),
                    lambda file: program.command(file, target, 1), target, work)
    mixer = Mixer(bitcode, trials, _sabotaged(floe, fault))
    if (guilty := mixer.first_guilty()) != "BZ2_hbAssignCodes":
        raise Failure(f"the search blames {guilty}")


@dataclass(frozen=True)
class _FaultyPass(Saboteur):
    """Plants its fault only where both of these passes run."""
    passes = ["inline", "hoist-invariants"]

    def compile(self, bitcode: Path, output: Path, filetype: str = "obj") -> Path:
        if any(f"--disable-pass={name}" in self.flags for name in self.passes):
            return Floe.compile(self, bitcode, output, filetype)
        return super().compile(bitcode, output, filetype)


def _search(floe: Floe, work: Path, argument: str) -> Search:
    """Given &x, the program breaks a promise, which only counts once `read` is inlined."""
    source, target = work / "planted.c", floe.target
    source.write_text(f"""
        static int read(const int* p);
        __attribute__((noinline)) int before(int x) {{ return x + 41; }}
        __attribute__((noinline)) int stale(int* restrict p, int* q) {{
          *p = 1, *q = 2;
          return read(p);
        }}
        int x, y, printf(const char*, ...);
        int main(void) {{ printf("%d %d", before(1), stale(&x, {argument})); }}
        static int read(const int* p) {{ return *p; }}""")
    bitcode = toolchain.compile_c(source, target, [*toolchain.UNOPTIMIZED, "-w"])
    trials = Trials(toolchain.clang_object(bitcode, target, level=0),
                    lambda file: [*target.runner, file], target, work)
    return Search(bitcode, trials, floe)


def _bisect_names_the_faulty_passes(floe: Floe, work: Path) -> None:
    faulty = _FaultyPass(floe.path, floe.target, floe.level, floe.flags, fault=(", 41", ", 40"))
    expect(_search(faulty, work, "&y").needed_passes(), faulty.passes, "the passes")


def _bisect_names_the_caller_that_is_optimized_wrongly(floe: Floe, work: Path) -> None:
    expect(_search(floe, work, "&x").guilty_function(), "stale", "the guilty function")


def _expect_failures(count: int, report: str, jobs: list[Job]) -> None:
    lines: list[str] = []
    failed = run_jobs(jobs, lines.append, threads=1).failed
    if failed != count or not re.search(report, "\n".join(lines)):
        raise Failure("\n".join([f"expected {count} failures and {report!r}, but got:", *lines]))


def _broken_tools_fail(floe: Floe, _: Path) -> None:
    target = floe.target
    victim = next(conformance.torture(target))
    for broken, report in ((replace(target, tool_prefix="absent-"), "cannot run absent-gcc"),
                           (replace(target, runner=("absent-qemu",)), "cannot run absent-qemu"),
                           (replace(target, runner=("false",)), "exited with 1: false"),
                           (replace(target, clang_flags=("-fabsent",)), "unknown argument")):
        _expect_failures(1, report, [Job("torture/victim", victim, replace(floe, target=broken))])


def _verdicts_are_not_cached(floe: Floe, work: Path) -> None:
    """The program fails until a file exists. That file's name makes it new to the cache."""
    source, switch = work / "switched.c", work / "switch"
    source.write_text(f'#include <stdio.h>\nint main(void) {{ return !fopen("{switch}", "r") || '
                      'puts("on") < 0; }\n')
    bitcode = toolchain.compile_c(source, floe.target, [])

    def expect_outcome(target: Target, outcome: type[Exception]) -> None:
        try:
            conformance.reference_output(bitcode, target)
        except (Failure, NoReference) as error:
            if isinstance(error, outcome):
                return
        raise Failure(f"the reference's build does not end in {outcome.__name__}")

    expect_outcome(replace(floe.target, tool_prefix="absent-"), Failure)
    expect_outcome(floe.target, NoReference)
    switch.touch()
    if conformance.reference_output(bitcode, floe.target) != "on\n":
        raise Failure("an earlier verdict has been kept")


def _ceilings_hold(floe: Floe, _: Path) -> None:
    def jobs(suite: str, passing: int, others: int, reason: type[Exception]) -> list[Job]:
        def leave_out(*_: object) -> None:
            raise reason("planted")

        tests = [Test("", lambda *_: None)] * passing + [Test("", leave_out)] * others
        return [Job(f"{suite}/{i}", test, floe) for i, test in enumerate(tests)]

    _expect_failures(0, "no reference for csmith", jobs("csmith", 76, 24, NoReference))
    _expect_failures(1, "25 of 100 tests have no reference", jobs("csmith", 75, 25, NoReference))
    _expect_failures(1, "FAIL random\n.*at most 0", jobs("random", 99, 1, NoReference))
    _expect_failures(0, "cannot run ops", jobs("ops", 1, 9, CannotRun))


class _Rerun:
    """Runs three planted tests again and again, with a record and inputs of their own."""

    def __init__(self, floe: Floe, work: Path) -> None:
        self.work, self.sources = work, work / "sources"
        self.sources.mkdir()
        (self.sources / "case.c").write_text("old")
        host, emulated = (Path(shutil.copy("/bin/true", work / name)) for name in ("host", "arm"))
        self.floe = replace(floe, path=host, emulated=emulated)

    def expect(self, names: str, when: str, afresh: bool = False,
               second: Callable[[], object] = lambda: None) -> str:
        """Exactly the tests with these one-letter names must run. Test b calls `second`."""
        def check(name: str, *_: object) -> None:
            ran.append(name)
            if name == "b":
                second()

        ran: list[str] = []
        lines: list[str] = []
        jobs = [Job(name, Test(name, partial(check, name)), self.floe) for name in "abc"]
        record = Record(self.floe, [self.sources], self.work / "records")
        tally = run_jobs(jobs, lines.append, threads=1, record=record, afresh=afresh)
        expect("".join(ran), names, f"the tests that run {when}")
        expect(tally.passed + tally.failed, len(jobs), "the count of tests")
        return "\n".join(lines)


def _only_passes_are_remembered(floe: Floe, work: Path) -> None:
    def end_with(reason: type[Exception]) -> None:
        raise reason("planted")

    rerun = _Rerun(floe, work)
    with suppress(InterruptedError):
        rerun.expect("", "and are cut off", second=partial(end_with, InterruptedError))
    record = Record(rerun.floe, [rerun.sources], work / "records")
    expect(record.passes() - {"c"}, {"a"}, "the passes of a run that is cut off")
    rerun.expect("abc", "afresh", afresh=True)
    expect_match(rerun.expect("", "after they pass"), "^3 of 3 tests are remembered")
    rerun.expect("abc", "afresh", afresh=True, second=partial(end_with, Failure))
    expect_match(rerun.expect("b", "after one fails"), "^2 of 3 tests are remembered")


def _any_change_forgets_the_passes(floe: Floe, work: Path) -> None:
    rerun = _Rerun(floe, work)
    first, case = rerun.floe, rerun.sources / "case.c"
    rerun.expect("abc", "at first")
    for name, other in (("flags", replace(first, flags=(*first.flags, "--threads=1"))),
                        ("target", replace(first, target=replace(first.target, scale=7)))):
        rerun.floe = other
        rerun.expect("abc", f"with other {name}")
    rerun.floe = first
    rerun.expect("", "with the first flags and target again")
    for file in (work / "host", work / "arm", case, rerun.sources / "new.c"):
        with open(file, "a") as stream:
            stream.write("more")
        rerun.expect("abc", f"once {file.name} has changed")
    case = case.rename(case.with_suffix(".cc"))
    rerun.expect("abc", "once a file is renamed")

    case.write_text("before")
    rerun.expect("abc", "during an edit", second=case.unlink)
    case.write_text("before")
    rerun.expect("bc", "once that edit is undone")

    first.path.write_text("#!/bin/sh\n")
    for _ in range(2):
        rerun.expect("abc", "through a script")


def _the_fuzzers_find_their_words(*_: object) -> None:
    """Nothing else that is run routinely would notice that one of their sources has moved."""
    for kind, word in ((seeds.BITCODE, "sse4.2"), (seeds.TEXT, "icmp"), (seeds.ASSEMBLY, "rax")):
        expect_match(kind.dictionary().read_text(), f'"{word}"')
    try:
        replace(seeds.TEXT, vocabulary=("src/ir/ops.def", "src/absent/*.cc")).dictionary()
    except Failure as failure:
        return expect_match(str(failure), "nothing matches .*src/absent")
    raise Failure("a pattern that matches nothing goes unnoticed")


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
    yield reports("missing-exception", strict.tests(target), "f32",
                  (r"(call i1 \S*\.fcmp)s", r"\1"), r"fcmps.oeq.*\n.*expected .* invalid")
    yield Test("bisect", _bisect_names_the_faulty_function)
    yield Test("bisect-passes", _bisect_names_the_faulty_passes, levels=(3,))
    yield Test("bisect-optimized", _bisect_names_the_caller_that_is_optimized_wrongly, levels=(3,))
    yield reports("wrong-hash", generated.tests(target), "strings/1",
                  ("call i32 @strn?cmp.*", "add i32 0, 0"), "wrong in .*: case")
    yield Test("broken-tools", _broken_tools_fail)
    yield Test("uncached-verdicts", _verdicts_are_not_cached)
    yield Test("ceilings", _ceilings_hold)
    yield Test("remembered-passes", _only_passes_are_remembered)
    yield Test("forgotten-passes", _any_change_forgets_the_passes)
    yield Test("fuzzers-vocabulary", _the_fuzzers_find_their_words)
