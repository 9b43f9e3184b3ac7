"""GDB must see in Floe's code what it sees in llc's.

A case's comments are its script: "gdb:" gives a command, and "shows:" something that must come of
it, so that two sessions can't agree by failing alike. Those that add "natively" are not for
the JIT or an emulator.
"""

import difflib
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from crosstest.runner import gdb
from crosstest.runner.suite import Test, Translate, directly, through_assembler
from crosstest.suites import whole_programs
from crosstest.suites.debug.tools import CASES, verify
from devkit.compilers import toolchain
from devkit.compilers.targets import Target
from devkit.compilers.toolchain import Floe
from devkit.programs import applications
from devkit.system import packages
from devkit.system.process import Command, Failure

_FORMS = {"obj": directly, "asm": through_assembler}
# A version of LLVM, and one of DWARF.
_PRODUCERS = ((14, 4), (19, 5), (22, 4), (22, 5))
_START = "-- start --"
# What differs from run to run, or with where in a line a call returns.
_NOISE = re.compile(r"0x[0-9a-f]+ in |0x[0-9a-f]{3,}|process \d+"
                    r"|(?m:^(\[|Using host|warning: ).*\n)")


def _comments(source: Path, label: str, is_native: bool) -> list[str]:
    return re.findall(rf"(?m)^// {label}{'(?: natively)?' if is_native else ''}: (.*)",
                      source.read_text())


def _session(script: Sequence[str], command: Command, target: Target, work: Path) -> str:
    seen = gdb.transcript(command, target, [f"echo {_START}\\n", *script], work)
    return _NOISE.sub("", seen.partition(_START)[2])


def _expect_shown(seen: str, wanted: Sequence[str]) -> None:
    if missing := [text for text in wanted if text not in seen]:
        raise Failure(f"GDB doesn't show {missing}:\n{seen}")


def _compare(source: Path, bitcode: Callable[[], Path], llvm: int, translate: Translate, floe: Floe,
             work: Path) -> None:
    target = floe.target
    script, shown = (_comments(source, label, not target.runner) for label in ("gdb", "shows"))

    def session(code: Path) -> str:
        executable = toolchain.link([code], target, work / "case")
        return _session(script, [*target.runner, executable], target, work)

    code = translate(floe, bitcode(), work)
    verify(code)
    seen = session(code)
    expected = session(toolchain.llc_object(bitcode(), target, 0, llvm))
    if seen != expected:
        lines = difflib.unified_diff(expected.splitlines(), seen.splitlines(), "llc", "floe",
                                     lineterm="")
        raise Failure("\n".join(lines))
    _expect_shown(seen, shown)


def _compile(source: Path, target: Target, llvm: int, dwarf: int) -> Path:
    packages.require(f"clang-{llvm}", f"llvm-{llvm}")
    return whole_programs.compile_case(source, target, ["-O0", "-fPIC", f"-gdwarf-{dwarf}"],
                                       f"clang-{llvm}")


def _check_jit(source: Path, mode: Sequence[str], floe: Floe, work: Path) -> None:
    command = floe.run_command("--gdb", *mode, _compile(source, floe.target, toolchain.LLVM, 5))
    script, shown = (_comments(source, label, is_native=False) for label in ("gdb", "shows"))
    _expect_shown(_session(script, command, floe.target, work), shown)


def tests(target: Target) -> Iterator[Test]:
    for source in CASES / "structs.c", CASES / "classes.cc":
        for llvm, dwarf in _PRODUCERS:
            bitcode = partial(_compile, source, target, llvm, dwarf)
            for form, translate in _FORMS.items():
                is_quick = source.suffix == ".c" or (dwarf, form) == (5, "obj")
                yield Test(f"gdb/{source.name}/clang-{llvm}-dwarf-{dwarf}/{form}",
                           partial(_compare, source, bitcode, llvm, translate),
                           is_long=not is_quick, levels=(0,))
        for name, mode in ("eager", ()), ("lazy", ("--lazy",)):
            yield Test(f"jit/{source.name}/{name}", partial(_check_jit, source, mode),
                       is_long=bool(target.runner), levels=(0,))
    rust = CASES / "enums.rs"
    bitcode = partial(applications.rust_debug_bitcode, rust, target)
    for form, translate in _FORMS.items():
        yield Test(f"gdb/{rust.name}/{form}", partial(_compare, rust, bitcode, 22, translate),
                   levels=(0,))
