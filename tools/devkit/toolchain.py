"""From source to bitcode to objects to executables, by LLVM's tools or by Floe."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from devkit import packages
from devkit.cache import cached, tool_stamp
from devkit.paths import ROOT
from devkit.process import Command, Failure, run
from devkit.targets import Target

CLANG = "clang-19"
LLC = "llc-19"
LLVM_AS = "llvm-as-19"
LLVM_LINK = "llvm-link-19"

# Long enough for a loaded machine; it is there to end miscompiled loops.
TIMEOUT_SECONDS = 120


def prepare(target: Target) -> None:
    packages.require(*packages.REFERENCE, *target.packages)


def build_floe() -> Path:
    packages.require(*packages.BUILD)
    if subprocess.run(["bazel", "build", "-c", "opt", "//:floe"], cwd=ROOT).returncode != 0:
        raise Failure("Floe does not build")
    return ROOT / "bazel-bin/floe"


def _cached_output(kind: str, name: str, command: Command, sources: Sequence[Path]) -> Path:
    """The file that `command SOURCES -o FILE` writes."""
    inputs = [tool_stamp(str(command[0])), *map(str, command), *sources]
    return cached(kind, name, inputs, lambda output: run([*command, *sources, "-o", output]))


def compile_c(source: Path, target: Target, flags: Sequence[str]) -> Path:
    """Bitcode for a C file. The cache assumes that the headers that it includes never change."""
    command = [CLANG, f"--target={target.triple}", *target.clang_flags, *flags, "-emit-llvm", "-c"]
    return _cached_output("bitcode", source.stem + ".bc", command, [source])


def assemble_ir(source: Path) -> Path:
    return _cached_output("bitcode", source.stem + ".bc", [LLVM_AS], [source])


def link_bitcode(name: str, modules: Sequence[Path]) -> Path:
    return _cached_output("bitcode", name + ".bc", [LLVM_LINK], modules)


def codegen_command(compiler: str | Path, target: Target, level: int,
                    filetype: str = "obj") -> list[str | Path]:
    """A command line that llc and Floe both take; the input and output are left to add."""
    return [compiler, f"-O{level}", f"-mtriple={target.triple}", *target.codegen_flags,
            "-relocation-model=pic", f"-filetype={filetype}"]


def llc_object(bitcode: Path, target: Target, level: int = 2) -> Path:
    command = codegen_command(LLC, target, level)
    return _cached_output("reference", bitcode.stem + ".o", command, [bitcode])


def native_object(source: Path, target: Target) -> Path:
    """An object for a C file, made by the target's own C compiler."""
    command = [target.tool("gcc"), "-O2", "-Wall", "-Wextra", "-Werror", "-c"]
    return _cached_output("reference", source.stem + ".o", command, [source])


def link(objects: Sequence[Path], target: Target, executable: Path) -> Path:
    """Links a PIE. Text relocations and an executable stack are warnings, and so are fatal."""
    run([target.tool("gcc"), "-pie", "-Wl,--fatal-warnings", *objects, "-o", executable,
         "-lm", "-pthread"])
    return executable
