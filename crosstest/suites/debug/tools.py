"""What llvm-dwarfdump, addr2line and AddressSanitizer make of Floe's DWARF."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from crosstest.runner.suite import Test, Translate, directly, through_assembler
from crosstest.suites import whole_programs
from crosstest.suites.command import expect
from devkit.compilers import toolchain
from devkit.compilers.targets import Target
from devkit.compilers.toolchain import Floe
from devkit.programs.applications import APPLICATIONS, with_debug_info
from devkit.programs.catalog import LIBRARIES, PROGRAMS, Program
from devkit.system import packages
from devkit.system.process import Failure, attempt, run

CASES = Path(__file__).parent / "cases"

_DWARFDUMP = "llvm-dwarfdump-22"
_INLINED = CASES / "inlined.c"
_QUICK_PROGRAMS = ("bzip2",)
_QUOTED_LINES = 40
# It says this of llc's objects too, if they have thread-local variables.
_UNKNOWN_RELOCATION = "warning: failed to compute relocation: R_ARM_TLS_LDO32"


def verify(code: Path) -> None:
    packages.require("llvm-22")
    result = attempt([_DWARFDUMP, "--verify", code])
    report = result.stdout + result.stderr.replace(_UNKNOWN_RELOCATION, "")
    if result.returncode != 0 or "warning:" in report or "Verifying unit: 1" not in report:
        raise Failure("\n".join(report.splitlines()[:_QUOTED_LINES]))


def _with_flags(floe: Floe, *flags: str) -> Floe:
    return replace(floe, flags=(*floe.flags, *flags))


def _check_program(program: Program, translate: Translate, floe: Floe, work: Path) -> None:
    bitcode = with_debug_info(program).bitcode(floe.target, optimized=floe.level != 3)
    code = translate(_with_flags(floe, "--threads=1"), bitcode, work)
    verify(code)
    alone = code.read_bytes()
    if translate(_with_flags(floe, "--threads=3"), bitcode, work).read_bytes() != alone:
        raise Failure("the output depends on the threads")


def _marked_frames() -> list[tuple[str, str]]:
    """From the innermost, each function on the way to the store, with its line."""
    lines = enumerate(_INLINED.read_text().splitlines(), 1)
    return [(mark[1], str(number)) for number, line in lines
            if (mark := re.search(r";  // (\w+)$", line))]


def _inlined_bitcode(floe: Floe, *flags: str) -> Path:
    """At -O3, the inlining is Floe's own."""
    level = toolchain.UNOPTIMIZED if floe.level == 3 else ("-O2",)
    return whole_programs.compile_case(_INLINED, floe.target, [*level, *flags])


def _check_addr2line(flag: str, linker: str, translate: Translate, floe: Floe, work: Path) -> None:
    target = floe.target
    code = translate(_with_flags(floe, "-function-sections"), _inlined_bitcode(floe, flag), work)
    verify(code)
    executable = toolchain.link([code], target, work / "case",
                                flags=[f"-fuse-ld={linker}", "-Wl,--gc-sections"])
    listing = run([target.tool("objdump"), "-d", executable])
    expect("<unused>" in listing, False, "whether the linker keeps an unused function")
    call = re.findall(r"(?m)^ *([0-9a-f]+):.*<reach>$", listing)[0]
    frames = run([target.tool("addr2line"), "-fi", "-e", executable, call])
    expect(re.findall(r"(\w+)\n.*inlined\.c:(\d+)", frames), _marked_frames()[1:], "the frames")
    tags = set(re.findall(r"DW_TAG_(\w+)", run([_DWARFDUMP, code])))
    expect(tags <= {"compile_unit", "subprogram", "inlined_subroutine"},
           flag == "-gline-tables-only", "whether only lines are described")


def _check_sanitizer(floe: Floe, work: Path) -> None:
    packages.require(f"libclang-rt-{toolchain.LLVM}-dev")
    flags = ["-g", "-fsanitize=address"]
    code = directly(floe, _inlined_bitcode(floe, *flags), work)
    run([toolchain.CLANG, *flags, code, "-o", work / "case"])
    report = attempt([work / "case"]).stderr.partition("is located in")[0]
    expect(re.findall(r"#\d 0x\w+ in (\w+) \S*inlined\.c:(\d+)", report), _marked_frames(),
           "the frames")


def _check_comdats(flags: Sequence[str], translate: Translate, floe: Floe, work: Path) -> None:
    """Two objects define the same inline functions, and the linker drops one copy of each."""
    source = CASES / "classes.cc"
    objects = []
    for name in "main", "other":
        renames = [] if name == "main" else ["-Dmain=other", "-Dstop=halt", "-Dgeometry=shapes"]
        (work / name).mkdir()
        bitcode = whole_programs.compile_case(source, floe.target, ["-O0", *flags, *renames])
        objects.append(translate(floe, bitcode, work / name))
    executable = toolchain.link(objects, floe.target, work / "case", flags=["-fuse-ld=gold"])
    symbols = run([floe.target.tool("nm"), "-C", executable])
    address = re.findall(r"(?m)^(\w+) W Box<long, 2>::Get", symbols)[0]
    line = 1 + source.read_text().partition("T Get(int i)")[0].count("\n")
    where = run([floe.target.tool("addr2line"), "-s", "-e", executable, address])
    expect(where, f"{source.name}:{line}\n", "the function's place")


def _check_discarded(dwarf: int, translate: Translate, floe: Floe, work: Path) -> None:
    """The linker puts it at about zero, from where its length reaches the next object's code."""
    sources = {"long": "volatile int v; void discarded(void) {" + "v += 3;\n" * 2000 + "}\n"
                       "int kept(void) { return 0; }",
               "short": "int kept(void);\nint main(void) { return kept(); }"}
    objects = []
    for name, text in sources.items():
        (work / name).mkdir()
        source = work / name / f"{name}.c"
        source.write_text(text)
        bitcode = toolchain.compile_c(source, floe.target, ["-O0", "-fPIC", f"-gdwarf-{dwarf}"])
        objects.append(translate(_with_flags(floe, "-function-sections"), bitcode, work / name))
    executable = toolchain.link(objects, floe.target, work / "case", flags=["-Wl,--gc-sections"])
    address = re.findall(r"(?m)^(\w+) T main$", run([floe.target.tool("nm"), executable]))[0]
    expect(run([floe.target.tool("addr2line"), "-s", "-e", executable, address]), "short.c:2\n",
           "main's place")


def _check_stripping(floe: Floe, work: Path) -> None:
    def sections(*flags: str) -> set[str]:
        code = directly(_with_flags(floe, *flags), _inlined_bitcode(floe, "-g"), work)
        return set(re.findall(r"\.debug_\w+", run([floe.target.tool("readelf"), "-SW", code])))

    expect({".debug_info", ".debug_line"} <= sections(), True, "whether there is DWARF")
    expect(sections("--strip-debug"), set(), "what --strip-debug leaves")


def tests(target: Target) -> Iterator[Test]:
    for form, translate in ("obj", directly), ("asm", through_assembler):
        for name, program in (PROGRAMS | LIBRARIES | APPLICATIONS).items():
            yield Test(f"verify/{name}/{form}", partial(_check_program, program, translate),
                       is_long=name not in _QUICK_PROGRAMS, levels=(0, 2, 3))
        for flag, linker in ("-gdwarf-4", "bfd"), ("-g", "gold"), ("-gline-tables-only", "bfd"):
            yield Test(f"addr2line/{flag[1:]}/{form}",
                       partial(_check_addr2line, flag, linker, translate), levels=(2, 3))
        for dwarf in 4, 5:
            yield Test(f"discarded/dwarf-{dwarf}/{form}",
                       partial(_check_discarded, dwarf, translate), levels=(0,))
        yield Test(f"comdats/{form}", partial(_check_comdats, ["-g"], translate),
                   is_long=form == "asm", levels=(0,))
    yield Test("strip-debug", _check_stripping, levels=(2,))
    if not target.runner:
        yield Test("address-sanitizer", _check_sanitizer)
