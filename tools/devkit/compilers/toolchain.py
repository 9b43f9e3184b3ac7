"""From source to bitcode to objects to executables, by LLVM's tools or by Floe."""

import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from devkit.builds import arm32
from devkit.compilers.targets import Target
from devkit.system import packages
from devkit.system.cache import cached, tool_stamp
from devkit.system.paths import ROOT
from devkit.system.process import Command, Failure, run

LLVM = 19
CLANG = "clang-19"
LLC = "llc-19"
LLVM_AS = "llvm-as-19"
LLVM_DIS = "llvm-dis-19"
LLVM_EXTRACT = "llvm-extract-19"
LLVM_LINK = "llvm-link-19"
OPT = "opt-19"

LEVELS = (0, 2)
# Those at which Floe's optimiser never runs, and the one at which it always does.
BACK_END_LEVELS = (0, 1)
OPTIMIZER_LEVEL = 3
ALL_LEVELS = (0, 1, 2, 3)
# For clang: bitcode as its optimiser would get it.
UNOPTIMIZED = ("-O2", "-Xclang", "-disable-llvm-passes")

OWN_FLOE = ROOT / "bazel-bin/floe"

# Of CPU time. It is there to end miscompiled loops.
TIMEOUT_SECONDS = 60


def prepare(target: Target) -> None:
    packages.require(*packages.REFERENCE, *target.packages)


def bazel_build(label: str) -> Path:
    """Returns the folder of Bazel's outputs."""
    packages.require(*packages.BUILD)
    if subprocess.run(["bazel", "build", "-c", "opt", label], cwd=ROOT).returncode != 0:
        raise Failure(f"{label} does not build")
    return ROOT / "bazel-bin"


@cache
def build_floe() -> Path:
    bazel_build("//:floe")
    return OWN_FLOE


def _own_headers(source: Path) -> list[Path]:
    """Those that a C or C++ file of the checkout includes by a path from its own folder."""
    if not source.is_relative_to(ROOT) or source.suffix not in (".c", ".cc", ".h"):
        return []
    named = (source.parent / name for name in re.findall(r'#include "(.*)"', source.read_text()))
    return [file for header in filter(Path.is_file, named)
            for file in (header, *_own_headers(header))]


def _cached_output(kind: str, name: str, command: Command, sources: Sequence[Path]) -> Path:
    """The file that `command SOURCES -o FILE` writes."""
    inputs: list[str | Path] = [tool_stamp(str(command[0])), *map(str, command), *sources,
                                *(header for source in sources for header in _own_headers(source))]
    return cached(kind, name, inputs, lambda output: run([*command, *sources, "-o", output]))


def compile_c(source: Path, target: Target, flags: Sequence[str], clang: str = CLANG) -> Path:
    """Bitcode for a C or C++ file. The cache assumes that outside headers never change."""
    command = [clang, f"--target={target.triple}", *target.clang_flags, *flags, "-emit-llvm", "-c"]
    return _cached_output("bitcode", source.stem + ".bc", command, [source])


def assemble_ir(source: Path) -> Path:
    return _cached_output("bitcode", source.stem + ".bc", [LLVM_AS], [source])


def link_bitcode(name: str, modules: Sequence[Path]) -> Path:
    return _cached_output("bitcode", name + ".bc", [LLVM_LINK], modules)


def _codegen_command(compiler: str | Path, target: Target, level: int,
                     filetype: str = "obj") -> list[str | Path]:
    """A command line that llc and Floe both take; the input and output are left to add."""
    return [compiler, f"-O{level}", f"-mtriple={target.triple}", *target.codegen_flags,
            "-relocation-model=pic", f"-filetype={filetype}"]


def llc_command(bitcode: Path, output: Path, target: Target, level: int,
                llvm: int = LLVM) -> Command:
    return [*_codegen_command(f"llc-{llvm}", target, level), bitcode, "-o", output]


def llc_object(bitcode: Path, target: Target, level: int = 2, llvm: int = LLVM) -> Path:
    command = _codegen_command(f"llc-{llvm}", target, level)
    return _cached_output("reference", bitcode.stem + ".o", command, [bitcode])


def clang_command(target: Target, level: int, llvm: int = LLVM) -> Command:
    """LLVM's optimiser and then its back end; the bitcode and the output are left to add."""
    return [f"clang-{llvm}", f"--target={target.triple}", *target.clang_flags, f"-O{level}", "-w",
            "-fPIC", "-c"]


def clang_object(bitcode: Path, target: Target, level: int, llvm: int = LLVM) -> Path:
    command = clang_command(target, level, llvm)
    return _cached_output("reference", bitcode.stem + ".o", command, [bitcode])


@dataclass(frozen=True)
class Floe:
    """The compiler under test, and how to call it."""
    path: Path
    target: Target
    level: int
    flags: tuple[str, ...] = ()
    # A build that runs on an emulated target, in place of this checkout's.
    emulated: Path | None = None

    def command(self, bitcode: Path, output: Path, filetype: str = "obj") -> Command:
        return [*_codegen_command(self.path, self.target, self.level, filetype), *self.flags,
                bitcode, "-o", output]

    def run_command(self, *arguments: str | Path) -> Command:
        """`floe run`, by a build for the target itself if that is not the host."""
        path = (self.emulated or arm32.build_floe()) if self.target.runner else self.path
        return [*self.target.runner, path, "run", f"-O{self.level}", *self.target.codegen_flags,
                *self.flags, *arguments]

    def compile(self, bitcode: Path, output: Path, filetype: str = "obj") -> Path:
        run(self.command(bitcode, output, filetype), timeout=TIMEOUT_SECONDS)
        return output


def native_executable(source: Path, target: Target) -> Path:
    """A program of one C file, made by the target's own C compiler."""
    command = [target.tool("gcc"), "-O2", "-Wall", "-Wextra", "-Werror"]
    return _cached_output("reference", source.stem, command, [source])


def native_object(source: Path, target: Target, flags: Sequence[str] = ()) -> Path:
    """The target's own compiler's object for a C or C++ file."""
    command = [target.tool("gcc"), *flags, "-c"]
    return _cached_output("reference", source.stem + ".o", command, [source])


def assemble(assembly: Path, target: Target, output: Path) -> Path:
    run([target.tool("as"), "--fatal-warnings", assembly, "-o", output])
    return output


def link(objects: Command, target: Target, output: Path, shared: bool = False,
         flags: Sequence[str] = ()) -> Path:
    """Links a PIE or a shared library. Text relocations and an executable stack are errors."""
    run([target.tool("gcc"), "-shared" if shared else "-pie", "-Wl,--fatal-warnings,-z,defs",
         *flags, *objects, "-o", output, "-Wl,--as-needed", "-lstdc++", "-lm", "-latomic",
         "-pthread"])
    return output
