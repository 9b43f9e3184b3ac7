"""Builds real programs as one bitcode module each, and prints where the modules are.

The programs come from packages. Their drivers and workloads are in crosstest/programs.
"""

import argparse
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from devkit.compilers import options, toolchain
from devkit.compilers.targets import Target
from devkit.system import packages
from devkit.system.cache import cached
from devkit.system.paths import ROOT, matching
from devkit.system.process import Command, exit_with, in_parallel, run

DRIVERS = ROOT / "crosstest/programs"


def _sqlite_sources() -> list[Path]:
    return [packages.npm_source("better-sqlite3", "12.11.1") / "deps/sqlite3/sqlite3.c"]


def _duktape_sources() -> list[Path]:
    packages.require("duktape-dev")
    return [Path("/usr/share/duktape/duktape.c")]


def _lua_sources() -> list[Path]:
    sources = matching(packages.debian_source("lua5.4"), "src/*.c")
    return [source for source in sources if source.stem not in ("lua", "luac")]


def _bzip2_sources() -> list[Path]:
    names = ["blocksort", "bzlib", "compress", "crctable", "decompress", "huffman", "randtable"]
    return [packages.debian_source("bzip2") / f"{name}.c" for name in names]


def _zstd_sources() -> list[Path]:
    library = packages.debian_source("libzstd") / "lib"
    return matching(library, "common/*.c", "compress/*.c", "decompress/*.c")


def _header_only(package: str) -> list[Path]:
    packages.require(package)
    return []


def level_flags(optimized: bool) -> tuple[str, ...]:
    return ("-O2",) if optimized else toolchain.UNOPTIMIZED


@dataclass(frozen=True)
class Program:
    name: str
    sources: Callable[[], list[Path]]
    # The script that the driver runs, if it takes one.
    workload: str | None = None
    defines: tuple[str, ...] = ()
    # The folder of its public headers, from that of its first source.
    headers: str = ""
    # How many times the tests' workload a benchmark needs, to last long enough.
    bench_factor: int = 1
    # The version of LLVM that makes its bitcode.
    llvm: int = toolchain.LLVM

    def bitcode(self, target: Target, optimized: bool = True) -> Path:
        sources = self.sources()
        includes = [f"-I{first.parent / self.headers}" for first in sources[:1]]
        flags = [*level_flags(optimized), *self.defines, *includes]
        modules = [toolchain.compile_c(source, target, flags)
                   for source in [*sources, *matching(DRIVERS, f"{self.name}_driver.*")]]
        return toolchain.link_bitcode(self.name, modules)

    def libraries(self, target: Target) -> list[Path]:
        """What it is linked with, besides the system's libraries."""
        return []

    def scripts(self) -> list[Path]:
        return [DRIVERS / self.workload] if self.workload else []

    def command(self, executable: Path, target: Target, scale: int) -> Command:
        return [*target.runner, executable, str(scale), *self.scripts()]

    def output(self, objects: list[Path], target: Target, scale: int, work: Path,
               timeout: float = toolchain.TIMEOUT_SECONDS) -> str:
        """Links the objects in `work`, runs the workload and returns what it printed."""
        executable = toolchain.link([*objects, *self.libraries(target)], target, work / self.name)
        return run(self.command(executable, target, scale), timeout=timeout)

    def expected_output(self, target: Target, scale: int) -> str:
        """What the program prints when llc -O2 compiles it."""
        reference = toolchain.llc_object(self.bitcode(target), target)

        def record(path: Path) -> None:
            path.write_text(self.output([reference], target, scale, path.parent))

        inputs: list[str | Path] = [reference, str(scale), *self.scripts()]
        return cached("reference", self.name + ".out", inputs, record).read_text()


PROGRAMS = {program.name: program for program in [
    Program("sqlite", _sqlite_sources, "workload.sql"),
    Program("duktape", _duktape_sources, "workload.js"),
    # A fixed hash seed makes instruction counts repeat.
    Program("lua", _lua_sources, "workload.lua", ("-DLUA_USE_POSIX", "-Dluai_makeseed(L)=1")),
    Program("bzip2", _bzip2_sources),
]}

# These use vectors, and some use intrinsics and inline assembly.
LIBRARIES = {program.name: program for program in [
    # The assembly that this leaves out is a file of its own, not inline.
    Program("zstd", _zstd_sources, defines=("-DZSTD_DISABLE_ASM",), headers=".."),
    Program("stb_image", partial(_header_only, "libstb-dev")),
    Program("xxhash", partial(_header_only, "libxxhash-dev")),
    Program("numeric", list),
]}


def add_programs_argument(parser: argparse.ArgumentParser, known: Mapping[str, Program]) -> None:
    parser.add_argument("programs", nargs="*", type=options.entry_of(known), metavar="PROGRAM",
                        help=f"{', '.join(known)} (default: all)")


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/bitcode", description=__doc__)
    add_programs_argument(parser, PROGRAMS | LIBRARIES)
    options.add_target(parser)
    arguments = parser.parse_args()
    target = arguments.target
    toolchain.prepare(target)
    programs = arguments.programs or (PROGRAMS | LIBRARIES).values()
    for module in in_parallel(partial(Program.bitcode, target=target), programs):
        print(module, flush=True)
    return 0


if __name__ == "__main__":
    exit_with(main)
