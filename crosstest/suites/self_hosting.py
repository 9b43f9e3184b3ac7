"""Floe's own source goes through clang and then through Floe, and must give the same translator.

Compiling that source takes minutes, so this runs only under --all.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from crosstest.runner.suite import Test
from devkit.compilers import toolchain
from devkit.compilers.targets import ARM32_NEON, X86_64, Target
from devkit.compilers.toolchain import Floe
from devkit.programs.catalog import PROGRAMS, level_flags
from devkit.system import packages
from devkit.system.cache import cached, digest, tool_stamp
from devkit.system.paths import ROOT, matching
from devkit.system.process import Failure, run

_COMMAND = "//tools/floe"
_LLVM = Path("/usr/lib/llvm-19")
_FLAGS = ["-O2", "-std=c++20", "-fno-rtti", "-DNDEBUG", "-w",
          "-DLLVM_DISABLE_ABI_BREAKING_CHECKS_ENFORCING=1", f"-isystem{_LLVM}/include"]


def _labels(files: str) -> list[str]:
    """Those of a query's files that are C++, and in no installed package."""
    query = f'filter("^//.*[.](cc|h|def|inc)$", {files})'
    return sorted(run(["bazel", "query", "--noimplicit_deps", query], cwd=ROOT).split())


def _own_files() -> list[Path]:
    packages.require(*packages.BUILD)
    sources = _labels(f'kind("source file", deps({_COMMAND}))')
    if generated := _labels(f"labels(outs, kind(genrule, deps({_COMMAND})))"):
        run(["bazel", "build", *generated], cwd=ROOT)
    return [folder / label.strip("/").replace(":", "/")
            for folder, labels in ((ROOT, sources), (ROOT / "bazel-bin", generated))
            for label in labels]


def _precompiled_headers(files: list[Path]) -> Path:
    """The outside headers that Floe's own include, which are most of clang's work."""
    text = "\n".join(file.read_text() for file in files if file.suffix == ".h")
    lines = "\n".join(sorted(set(re.findall(r'(?m)^#include (?:<|"absl/|"llvm/).*', text))))
    header = cached("sources", "outside.h", [lines], lambda output: output.write_text(lines))
    command = [toolchain.CLANG, f"--target={X86_64.triple}", *_FLAGS, "-xc++-header", str(header)]
    return cached("bitcode", "outside.pch", [tool_stamp(toolchain.CLANG), *command],
                  lambda output: run([*command, "-o", output]))


def _part_of(bitcode: Path, is_assembly: bool) -> Path:
    """Either the module-level assembly, or all the rest."""
    lines = run([toolchain.LLVM_DIS, bitcode, "-o", "-"]).splitlines()
    text = "\n".join(line for line in lines if line.startswith("module asm") == is_assembly)
    return toolchain.assemble_ir(cached("sources", f"{bitcode.stem}.ll", [text],
                                        lambda output: output.write_text(text)))


@cache
def _own_code(optimized: bool) -> tuple[list[Path], list[Path]]:
    """The bitcode of all the C++, and objects of the gates that are written in assembly."""
    files = _own_files()
    # The cache knows nothing of headers, unless the command names their contents.
    flags = [*_FLAGS, *level_flags(optimized), f"-I{ROOT}", f"-I{ROOT}/bazel-bin", "-include-pch",
             str(_precompiled_headers(files)),
             f"-DHEADERS={digest(file for file in files if file.suffix != '.cc')}"]
    modules, gates = [], []
    for file in (file for file in files if file.suffix == ".cc"):
        bitcode = toolchain.compile_c(file, X86_64, flags)
        if "\nasm(" in file.read_text():
            gates.append(toolchain.llc_object(_part_of(bitcode, is_assembly=True), X86_64))
            bitcode = _part_of(bitcode, is_assembly=False)
        modules.append(bitcode)
    return modules, gates


def _libraries() -> list[str | Path]:
    abseil = Path(run([X86_64.tool("gcc"), "-print-file-name=libabsl_base.a"]).strip()).parent
    return ["-Wl,--start-group", *matching(abseil, "libabsl_*.a"), "-Wl,--end-group",
            _LLVM / "lib/libLLVMSupport.a", _LLVM / "lib/libLLVMDemangle.a"]


def _check(optimized: bool, floe: Floe, work: Path) -> None:
    modules, gates = _own_code(optimized)
    own = {bitcode: floe.compile(bitcode, work / f"{i}.o") for i, bitcode in enumerate(modules)}
    second = toolchain.link([*own.values(), *gates, *_libraries()], X86_64, work / "floe")

    def expect_same(first: Floe, bitcode: Path, expected: Path) -> None:
        actual = replace(first, path=second).compile(bitcode, work / "again.o")
        if actual.read_bytes() != expected.read_bytes():
            raise Failure(f"the two translators differ on {bitcode}, for {first.target.name}")

    for bitcode, code in own.items():
        expect_same(floe, bitcode, code)
    # These reach what its own source does not: the other target, and C's larger functions.
    for target in X86_64, ARM32_NEON:
        toolchain.prepare(target)
        first = replace(floe, target=target)
        for program in PROGRAMS.values():
            bitcode = program.bitcode(target, optimized)
            expect_same(first, bitcode, first.compile(bitcode, work / "first.o"))


def tests(target: Target, optimized: bool = True) -> Iterator[Test]:
    if target == X86_64:
        yield Test("floe", partial(_check, optimized), is_long=True)
