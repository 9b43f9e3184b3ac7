"""Runs programs with `floe run --sandbox`, and compares them with their native builds."""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from crosstest.runner.suite import NoReference, Test, for_back_end
from crosstest.suites import conformance, whole_programs
from crosstest.suites.command import expect_match
from crosstest.suites.ops import suite as ops
from crosstest.suites.sandbox import audit, endings
from crosstest.suites.whole_programs import expect_output
from devkit.compilers import toolchain
from devkit.compilers.targets import Target
from devkit.compilers.toolchain import Floe
from devkit.programs import guests
from devkit.programs.catalog import Program
from devkit.system.cache import cached
from devkit.system.paths import matching
from devkit.system.process import Failure, attempt, run

_FOLDER = Path(__file__).parent
_QUICK_PROGRAMS = ("lua", "bzip2")
_QUICK_OPS_MODULES = 6

# Without -fno-builtin, clang would do much of the library's work itself.
_LIBRARY_BUILDS = {"plain": ["-fno-builtin"], "fortified": ["-D_FORTIFY_SOURCE=2"]}

# The other cases need what a guest lacks: threads, exceptions, assembly or the system.
CASES = re.compile(r"fcmp_nan|first_lane|foreign_block|half_fma|huge_frame|i128|indirect_jumps"
                   r"|literal_pool|musttail|narrow_|overaligned|phi_cycles|unsigned_float"
                   r"|va_arg|varargs|vector_index|wide_atomic_access|constant_branch|retained"
                   r"|setjmp_values|subvectors|vectorised_math"
                   r"|copied_dispatch|frozen_values|misaligned_atomics")

# The modules of operations that need what a guest lacks, and how they must end.
_LACKING = {"float-intrinsic/f128": "trap: missing-import in sqrtf128",
            "float-intrinsic/v2f128": "trap: missing-import in sqrtf128",
            "environment/frames": "unsupported in the sandbox: llvm.returnaddress"}

# All that the torture tests need and a guest lacks. Any other refusal is a failure.
_TORTURE_NEEDS = re.compile(
    r"unsupported in the sandbox: (llvm\.(frame|return)address|inline assembly)"
    r"|missing-import in (signal|tmpnam|open|__div[sdx]c3)\b")

# These pass a function more arguments than it has, which C leaves undefined. They must trap.
_WRONG_CALLS = ("20051012-1.c/clang-O0", "920501-1.c/clang-O0", "921208-2.c/clang-O0",
                "pr67037.c/clang-O0", "pr67037.c/clang-O2")


def _output(floe: Floe, bitcode: Path, *flags: str, arguments: Sequence[str] = ()) -> str:
    return run(floe.run_command("--sandbox", *flags, bitcode, *arguments),
               timeout=toolchain.TIMEOUT_SECONDS)


def check_program(program: Program, floe: Floe, _: Path, optimized: bool = True) -> None:
    target = floe.target
    actual = _output(floe, guests.bitcode(program, target, optimized),
                     arguments=guests.arguments(program, target.scale))
    expect_output(actual, program.expected_output(target, target.scale))


def _check_library(source: Path, flags: Sequence[str], floe: Floe, _: Path) -> None:
    bitcode = whole_programs.compile_case(source, floe.target, ["-O2", *flags])
    expect_output(_output(floe, bitcode, "--memory-mb=32"),
                  _native_output([toolchain.llc_object(bitcode, floe.target)], floe.target))


def _native_output(objects: Sequence[Path], target: Target) -> str:
    def record(path: Path) -> None:
        executable = toolchain.link(objects, target, path.with_name("program"))
        path.write_text(run([*target.runner, executable], timeout=toolchain.TIMEOUT_SECONDS))

    return cached("reference", "native.out", objects, record).read_text()


def check_case(bitcode: Callable[[], Path], floe: Floe, _: Path) -> None:
    _output(floe, bitcode())


def _plan_module(folder: Path, target: Target) -> Path:
    """The data that ops_guest.c wants, for the module of operations in `folder`."""
    def data(name: str, contents: bytes) -> str:
        escaped = "\\" + contents.hex("\\")
        return f'@{name} = global [{len(contents)} x i8] c"{escaped}"'

    def write(path: Path) -> None:
        plan, rows = (folder / "plan").read_bytes(), (folder / "rows").read_bytes() + b"\0"
        module = (folder / "ops.ll").read_text()
        lines, entries = [*ops.target_lines(target)], []
        for name in re.findall(r"(?m)^\S+", plan.decode()):
            callee = f"@{name}.callee" if f"@{name}.callee(" in module else "null"
            lines += [f"declare void {f}()" for f in (f"@op.{name}", callee) if f != "null"]
            entries.append(f"[2 x ptr] [ptr @op.{name}, ptr {callee}]")
        path.write_text("\n".join([
            *lines, data("plan_text", plan + b"\0"), data("row_bytes", rows),
            f"@row_bytes_size = constant i32 {len(rows)}",
            f"@entries = constant [{len(entries)} x [2 x ptr]] [{', '.join(entries)}]\n"]))

    return toolchain.assemble_ir(cached("ops", "plan.ll", [str(folder), Path(__file__)], write))


def _expect_message(message: str, floe: Floe, bitcode: Path) -> None:
    result = attempt(floe.run_command("--sandbox", bitcode), timeout=toolchain.TIMEOUT_SECONDS)
    expect_match(result.stderr, f"^floe: .*{message}")


def _check_ops(name: str, generate: ops.Generator, floe: Floe, _: Path) -> None:
    target = floe.target
    folder = ops.reference(name, generate, target)
    modules = [toolchain.compile_c(_FOLDER / "ops_guest.c", target, ["-O2"]),
               _plan_module(folder, target), folder / "ops.bc"]
    bitcode = toolchain.link_bitcode("ops", modules)
    if name in _LACKING:
        return _expect_message(_LACKING[name], floe, bitcode)
    llc_target = ops.reference_target(name, target)
    native = [toolchain.llc_object(module, llc_target, level=0) for module in modules]
    expect_output(_output(floe, bitcode),
                  _native_output([*native, *ops.runtime(target)], target))


def _run_torture(floe: Floe, bitcode: Path, _: Path) -> None:
    """A test that needs what a guest lacks says nothing of the sandbox."""
    try:
        _output(floe, bitcode)
    except Failure as failure:
        if reason := _TORTURE_NEEDS.search(str(failure)):
            raise NoReference(reason[0]) from None
        raise


def _expect_bad_call(floe: Floe, bitcode: Path, _: Path) -> None:
    _expect_message("trap: bad-call in ", floe, bitcode)


def _other_suites(target: Target) -> Iterator[Test]:
    for name, _, bitcode in whole_programs.case_modules(target):
        if CASES.match(name):
            yield Test(f"cases/{name}", partial(check_case, bitcode))
    modules = dict(ops.modules(target))
    quick = random.Random(1).sample(list(modules), _QUICK_OPS_MODULES)
    for name, generate in modules.items():
        yield Test(f"ops/{name}", partial(_check_ops, name, generate), is_long=name not in quick)
    for must_trap, execute in ((False, _run_torture), (True, _expect_bad_call)):
        for test in conformance.torture(target, execute):
            if (test.name in _WRONG_CALLS) == must_trap:
                yield Test(f"torture/{test.name}", test.check, test.is_long)


def tests(target: Target) -> Iterator[Test]:
    for name, program in guests.GUESTS.items():
        is_long = name not in _QUICK_PROGRAMS
        yield Test(f"programs/{name}", partial(check_program, program), is_long)
        yield Test(f"audit/{name}", partial(audit.check_program, program), is_long)
    yield Test("audit/removed-guards", audit.check_removed_guards)
    yield from endings.tests()
    for source in matching(_FOLDER, "library/*.c*"):
        for build, flags in _LIBRARY_BUILDS.items():
            yield Test(f"library/{source.name}/{build}", partial(_check_library, source, flags))
    yield from for_back_end(_other_suites(target))
