"""Goes through clang's flags. Where one changes llc's output, it must change Floe's, or be refused
by name, or owe its effect to a name that src/ir/verdicts.def calls harmless."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cache, partial
from pathlib import Path

from crosstest.runner.suite import Test, directly
from crosstest.suites.command import expect, expect_match
from devkit.compilers import toolchain
from devkit.compilers.targets import Target
from devkit.compilers.toolchain import Floe
from devkit.system import packages
from devkit.system.cache import cached, tool_stamp
from devkit.system.paths import ROOT
from devkit.system.process import Failure, attempt, run

CLANG = "clang-22"
_LLC = "llc-22"
_SAMPLE = Path(__file__).parent / "sample.c"


@dataclass(frozen=True)
class Honoured:
    """A pattern that the flag brings into Floe's assembly text, or takes out of it."""
    brings: str = ""
    takes: str = ""
    runs: bool = True


@dataclass(frozen=True)
class Refused:
    """What the message names, if that is not the flag's first word."""
    naming: str = ""


@dataclass(frozen=True)
class Harmless:
    """The name in the table that the flag's effect comes from."""
    name: str


@dataclass(frozen=True)
class Inert:
    """It leaves llc's output as it is."""


Outcome = Honoured | Refused | Harmless | Inert

_ANYWHERE: dict[str, Outcome] = {
    "-fno-omit-frame-pointer": Honoured(r"%rsp, %rbp|add r11, sp"),
    "-fno-optimize-sibling-calls": Honoured(r"\t(call|bl) strlen"),
    "-fno-jump-tables": Honoured(takes=r"jmp \*%r|add pc, pc"),
    "-fno-delete-null-pointer-checks": Honoured(r"\$4321|#0x10e1"),
    "-g": Honoured(r"\.debug_info"),
    "-ftrap-function=abort": Honoured(r"\t(call|bl) abort"),
    "-fstack-protector": Honoured("__stack_chk_fail"),
    "-fstack-protector-strong": Honoured("__stack_chk_fail"),
    "-fstack-protector-all": Honoured(r"(?s)\nunpack:.*__stack_chk_fail.*\nforward:"),
    "-fcommon": Honoured(r"\.comm tentative"),
    "-fvisibility=hidden": Honoured(r"\.hidden copy"),
    "-fPIC": Honoured("__tls_get_addr"),
    "-fPIC -ftls-model=initial-exec": Honoured("(?i)gottpoff"),
    "-falign-functions=64": Honoured(r"\.p2align 6"),
    "-frecord-command-line": Honoured(r"\.GCC\.command\.line"),
    "-Xclang --dependent-lib=m": Honoured(r"\.deplibs"),
    "-mstackrealign": Honoured(r"andq \$-16, %rsp|bfc sp"),
    "-mstack-alignment=32": Honoured(r"andq \$-32, %rsp|bfc sp"),
    "-finstrument-functions": Honoured("__cyg_profile_func_enter"),
    "-fsanitize-coverage=inline-8bit-counters": Honoured("__sancov_cntrs", runs=False),
    "-fprofile-instr-generate": Honoured("__llvm_prf_cnts", runs=False),
    "-fsanitize=address": Honoured("__asan_report", runs=False),
    "-pg": Honoured(r"\t(call|bl) mcount", runs=False),
    "-finstrument-functions-after-inlining": Honoured("__cyg_profile_func_exit"),
    "-fxray-instrument -fxray-instruction-threshold=1": Honoured("xray_instr_map"),
    "-fsplit-stack": Refused(),
    "-fsanitize=safe-stack": Refused(),
    "-fsanitize=kcfi": Refused(),
    "-fsanitize=function": Honoured(r"\\376\\312\\005\\301", runs=False),
    "-fsanitize=undefined": Honoured("__ubsan_handle", runs=False),
    "-fexperimental-sanitize-metadata=covered": Refused("-fexperimental-sanitize-metadata"),
    "-fsymbol-partition=part": Refused("-fsymbol-partition"),
    "-mspeculative-load-hardening": Refused(),
    "-mharden-sls=all": Refused("-mharden-sls"),
    "-fno-ident": Harmless("llvm.ident"),
    "-fdenormal-fp-math=preserve-sign": Harmless("denormal-fp-math"),
    "-fno-honor-nans": Harmless("no-nans-fp-math"),
    "-fno-signed-zeros": Harmless("no-signed-zeros-fp-math"),
    "-mstack-probe-size=8192": Harmless("stack-probe-size"),
    "-fconvergent-functions": Harmless("convergent"),
    "-fwrapv": Inert(),
    "-fno-strict-aliasing": Inert(),
    "-ffunction-sections": Inert(),
    "-fno-zero-initialized-in-bss": Inert(),
}

_COPY_IN_VECTORS = r"(?s)\ncopy:((?!\.size).)*xmm"
_FLAGS: dict[str, dict[str, Outcome]] = {
    "x86_64": {
        **_ANYWHERE,
        "-fcf-protection": Honoured("endbr64"),
        "-fcf-protection=branch": Honoured("notrack jmp"),
        "-fcf-protection=return": Honoured(r"\.note\.gnu\.property"),
        "-fno-plt": Honoured(r"\*strlen@GOTPCREL"),
        "-mcmodel=medium": Honoured(r"\.lbss"),
        "-mcmodel=medium -mlarge-data-threshold=8": Honoured("from@GOTPCREL"),
        "-mcmodel=large": Honoured("_GLOBAL_OFFSET_TABLE_"),
        "-mcmodel=kernel -fno-pic -fstack-protector": Honoured("%gs:40", runs=False),
        "-mgeneral-regs-only -DNO_FLOATS": Honoured(takes="xmm"),
        "-mno-sse -DNO_FLOATS": Honoured(takes="xmm"),
        "-mno-sse2 -DNO_FLOATS": Honoured(takes=_COPY_IN_VECTORS),
        "-mno-implicit-float": Honoured(takes=_COPY_IN_VECTORS),
        "-msoft-float": Honoured(takes=_COPY_IN_VECTORS),
        "-mno-sse2": Refused("-mno-sse"),
        "-fzero-call-used-regs=all": Honoured("fldz"),
        "-fzero-call-used-regs=all-gpr": Honoured("xorl %r10d, %r10d"),
        "-fzero-call-used-regs=all-arg": Honoured("xorps %xmm7, %xmm7"),
        "-fzero-call-used-regs=used-gpr": Honoured(r"xorl %r11d, %r11d\n\tret"),
        "-fzero-call-used-regs=all -mavx512f": Refused(),
        "-fstack-protector -mstack-protector-guard=global": Honoured("__stack_chk_guard",
                                                                     runs=False),
        "-fstack-protector -mstack-protector-guard-offset=48": Honoured("%fs:48"),
        "-fstack-protector -mstack-protector-guard-reg=gs": Honoured("%gs:40", runs=False),
        "-fstack-protector -mstack-protector-guard-symbol=secret": Honoured("secret", runs=False),
        "-mavx": Honoured("vmulsd", runs=False),
        "-march=x86-64-v3": Honoured("vfmadd", runs=False),
        "-mretpoline": Refused(),
        "-mretpoline-external-thunk": Refused("-mretpoline"),
        "-mlvi-cfi": Refused(),
        "-mlvi-hardening": Refused(),
        "-mseses": Refused("-mlvi-cfi"),
        "-mseses -mno-lvi-cfi": Refused(),
        "-mfunction-return=thunk-extern": Refused(),
        "-pg -mfentry": Honoured("call __fentry__", runs=False),
        "-fpatchable-function-entry=4": Honoured("__patchable_function_entries"),
        "-fpatchable-function-entry=2,2": Honoured("__patchable_function_entries"),
        "-fms-hotpatch": Refused(),
        "-fstack-clash-protection": Harmless("probe-stack"),
        "-fno-asynchronous-unwind-tables": Harmless("uwtable"),
        "-mno-tls-direct-seg-refs": Harmless("indirect-tls-seg-refs"),
        "-mtune=atom": Harmless("tune-cpu"),
        "-mskip-rax-setup": Harmless("SkipRaxSetup"),
        "-mindirect-branch-cs-prefix": Harmless("indirect_branch_cs_prefix"),
        "-mno-vzeroupper": Harmless("vzeroupper"),
        "-mrecip": Harmless("reciprocal-estimates"),
        "-mno-80387": Inert(),
        "-fshort-wchar": Inert(),
    },
    "arm32": {
        **_ANYWHERE,
        "-ffixed-r9": Honoured(takes=r"\br9\b"),
        "-mno-unaligned-access": Honoured(takes=r"\.eabi_attribute 34, 1"),
        "-mlong-calls": Honoured(takes=r"\tbl "),
        "-fshort-enums": Honoured(r"\.eabi_attribute 26, 1", runs=False),
        "-fshort-wchar": Honoured(r"\.eabi_attribute 18, 2", runs=False),
        "-fstack-protector -mtp=cp15 -mstack-protector-guard=tls -mstack-protector-guard-offset=4":
            Honoured(r"(?s)\nmain:.*mrc.*mrc.*__stack_chk_fail"),
        "-mexecute-only -D_Thread_local=": Refused(),
        "-mtp=tpidrurw": Refused(),
        "-mtp=tpidrprw": Refused(),
        "-mfpu=vfpv2": Refused("-mfpu"),
        "-mfpu=vfpv3xd": Refused("-mfpu"),
        "-mthumb": Harmless("thumb-mode"),
        "-mno-movt": Harmless("no-movt"),
        "-mtp=soft": Harmless("read-tp-tpidruro"),
        "-mframe-chain=aapcs": Harmless("aapcs-frame-chain"),
        "-funwind-tables": Harmless("uwtable"),
    },
}


@cache
def _table() -> list[tuple[str, str, list[str]]]:
    """Each row's verdict, subject and names."""
    text = (ROOT / "src/ir/verdicts.def").read_text()
    rows = re.findall(r'(?m)^FLOE_(\w+)\((\w+),((?:\s+"[^"]*")+)', text)
    joined = [(*row[:2], "".join(re.findall(r'"([^"]*)"', row[2]))) for row in rows]
    return [(verdict, subject, [names] if subject == "ModuleFlag" else names.split())
            for verdict, subject, names in joined]


def _llc_text(bitcode: Path) -> str:
    def make(output: Path) -> None:
        run([_LLC, "-O2", "-relocation-model=pic", bitcode, "-o", output])

    return cached("reference", "flags.s", [tool_stamp(_LLC), bitcode], make).read_text()


def _check(flags: str, outcome: Outcome, floe: Floe, work: Path) -> None:
    packages.require(CLANG, "llvm-22")
    plain, flagged = (toolchain.compile_c(_SAMPLE, floe.target, ["-O2", "-w", *words], CLANG)
                      for words in map(str.split, ("", flags)))
    if isinstance(outcome, Refused):
        result = attempt(floe.command(flagged, work / "flagged.o"))
        expect(result.returncode, 1, "exit status")
        naming = outcome.naming or flags.split()[0]
        expect_match(result.stderr, rf"\Afloe: .*unsupported.*{re.escape(naming)}.*\n\Z")
        return
    if isinstance(outcome, Inert):
        expect(_llc_text(flagged), _llc_text(plain), "llc's output")
    elif isinstance(outcome, Harmless):
        expect(any(row[0] == "HARMLESS" and outcome.name in row[2] for row in _table()), True,
               f"whether {outcome.name} is listed as harmless")
        mention = rf'[-+]?{re.escape(outcome.name)}(?:"="[^"]*)?'
        before, after = (re.findall(mention, run(["llvm-dis-22", file, "-o", "-"]))
                         for file in (plain, flagged))
        expect(before != after, True, f"whether the flag changes {outcome.name}")
    else:
        # Without the flag, only optimised code is sure to differ.
        for file, is_flagged, level in (plain, False, 2), (flagged, True, floe.level):
            text = replace(floe, level=level).compile(file, work / "sample.s", "asm").read_text()
            expect_match(text, outcome.brings or outcome.takes, is_flagged == bool(outcome.brings))
    code = directly(floe, flagged, work)
    if not isinstance(outcome, Honoured) or outcome.runs:
        run([*floe.target.runner, toolchain.link([code], floe.target, work / "sample")],
            timeout=toolchain.TIMEOUT_SECONDS)


def _has_verdict(subject: str, name: str) -> bool:
    return any(fnmatchcase(name, pattern.lstrip("+-"))
               for _, its_subject, patterns in _table() if its_subject == subject
               for pattern in patterns)


def _each_name_has_a_verdict(floe: Floe, _: Path) -> None:
    packages.require("llvm-22")
    listing = attempt([_LLC, f"-mtriple={floe.target.triple}", "-mattr=help", "/dev/null"]).stderr
    features = re.findall(r"(?m)^  (\S+) +- ", listing.partition("Available features")[2])
    reader = (ROOT / "src/input/bitcode/module/attribute_table.cc").read_text()
    keywords = re.findall(r'"(\w+)"', reader.partition("kKeywords[] = {")[2].partition("}")[0])
    if min(len(features), len(keywords)) < 100:
        raise Failure(f"found only {len(features)} features and {len(keywords)} keywords")
    expect([name for subject, names in (("Feature", features), ("Keyword", keywords))
            for name in names if not _has_verdict(subject, name)], [], "names without a verdict")


def tests(target: Target) -> Iterator[Test]:
    for flags, outcome in _FLAGS[target.architecture].items():
        yield Test(f"flags/{flags.replace(' ', ',')}", partial(_check, flags, outcome))
    yield Test("each-name-has-a-verdict", _each_name_has_a_verdict)
