"""Real C++ and Rust programs, as one bitcode module each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from devkit.compilers import toolchain
from devkit.compilers.targets import Target
from devkit.programs.catalog import DRIVERS, Program, level_flags
from devkit.system import packages
from devkit.system.cache import cached, tool_stamp
from devkit.system.paths import matching
from devkit.system.process import Command, run

_GOOGLETEST = Path("/usr/src/googletest/googletest")
_CRATES = Path("/usr/share/cargo/registry")
_RUSTC = "/usr/bin/rustc"


@dataclass(frozen=True)
class CxxProgram(Program):
    package: str = "g++"

    def bitcode(self, target: Target, optimized: bool = True) -> Path:
        packages.require(self.package)
        flags = [*level_flags(optimized), "-std=c++17", "-DNDEBUG", *self.defines]
        modules = [toolchain.compile_c(source, target, flags)
                   for source in [*self.sources(), DRIVERS / f"{self.name}_driver.cc"]]
        return toolchain.link_bitcode(self.name, modules)


def _rustc(target: Target, optimized: bool = True) -> list[str | Path]:
    packages.require("rustc-web", "librust-regex-dev")
    command: list[str | Path] = [_RUSTC, "-O", *([] if optimized else ["-Cno-prepopulate-passes"])]
    if target.architecture == "arm32":
        sysroot = packages.foreign_files("libstd-rust-web-dev", "armhf") / "usr"
        command += [f"--target={target.triple}", f"--sysroot={sysroot}",
                    f"-Clinker={target.tool('gcc')}"]
    cpus = [flag.removeprefix("-mcpu=") for flag in target.clang_flags if "-mcpu=" in flag]
    return command + [f"-Ctarget-cpu={cpu}" for cpu in cpus]


def _crate(name: str, rustc: Command, features: Sequence[str], *flags: str | Path) -> Path:
    command = [*rustc, "--edition=2018", "--crate-type=rlib", f"--crate-name={name}",
               "--cap-lints=allow", *(f'--cfg=feature="{feature}"' for feature in features), *flags,
               next(_CRATES.glob(f"{name.replace('_', '-')}-[0-9]*")) / "src/lib.rs"]
    return cached("bitcode", f"lib{name}.rlib", [tool_stamp(_RUSTC), *map(str, command)],
                  lambda output: run([*command, "-o", output]))


def _with_regex(target: Target, optimized: bool) -> list[str | Path]:
    rustc, unicode = _rustc(target, optimized), ["unicode-case", "unicode-perl"]
    syntax = _crate("regex_syntax", rustc, unicode)
    regex = _crate("regex", rustc, ["std", *unicode], f"--extern=regex_syntax={syntax}")
    return [*rustc, f"-L{syntax.parent}", f"--extern=regex={regex}"]


def _with_unstable_features(target: Target, optimized: bool) -> list[str | Path]:
    return ["env", "RUSTC_BOOTSTRAP=1", *_rustc(target, optimized)]


@dataclass(frozen=True)
class RustProgram(Program):
    """The reference for its output is rustc's own executable."""
    llvm: int = 22
    compiler: Callable[[Target, bool], list[str | Path]] = _rustc

    def _build(self, target: Target, optimized: bool = True) -> Path:
        # With "link", LTO makes one module of the program, its crates and the standard library.
        # The last of those comes optimised, whatever the flags.
        command = [*self.compiler(target, optimized), "--edition=2021", "-Clto=fat",
                   "-Ccodegen-units=1", "--emit=llvm-bc,link", f"--crate-name={self.name}"]
        driver = DRIVERS / f"{self.name}_driver.rs"
        return cached("bitcode", self.name, [tool_stamp(_RUSTC), *command, driver],
                      lambda folder: run([*command, driver, "--out-dir", folder]))

    def bitcode(self, target: Target, optimized: bool = True) -> Path:
        return self._build(target, optimized) / f"{self.name}.bc"

    def libraries(self, target: Target) -> list[Path]:
        """LTO leaves out Rust's counterpart of libgcc."""
        folder = Path(run([*_rustc(target), "--print=target-libdir"]).strip())
        return matching(folder, "libcompiler_builtins-*.rlib")

    def expected_output(self, target: Target, scale: int) -> str:
        return run(self.command(self._build(target) / self.name, target, scale))


def with_debug_info(program: Program) -> Program:
    if not isinstance(program, RustProgram):
        return replace(program, defines=(*program.defines, "-g"))
    plain = program.compiler
    return replace(program, compiler=lambda target, optimized: [*plain(target, optimized), "-g"])


def rust_debug_bitcode(source: Path, target: Target) -> Path:
    """One crate, unoptimised, which needs nothing of Rust's libraries."""
    command = [*(word for word in _rustc(target) if word != "-O"), "-g", "--edition=2021",
               "-Cpanic=abort", "-Cdebug-assertions=off", "-Ccodegen-units=1", "--emit=llvm-bc",
               source]
    return cached("bitcode", f"{source.stem}.bc", [tool_stamp(_RUSTC), *command],
                  lambda output: run([*command, "-o", output]))


APPLICATIONS = {program.name: program for program in [
    CxxProgram("json", list, package="nlohmann-json3-dev", bench_factor=4),
    CxxProgram("eigen", list, defines=("-I/usr/include/eigen3",), package="libeigen3-dev",
               bench_factor=8),
    CxxProgram("googletest", lambda: [_GOOGLETEST / "src/gtest-all.cc"], package="googletest",
               defines=(f"-I{_GOOGLETEST}", f"-I{_GOOGLETEST}/include")),
    RustProgram("rust", list, compiler=_with_regex, bench_factor=8),
    RustProgram("quad", list, compiler=_with_unstable_features),
    # These are made of small functions, so they show most of what an optimiser does.
    CxxProgram("containers", list),
    CxxProgram("stencil", list),
    CxxProgram("glm", list, package="libglm-dev"),
    RustProgram("iterators", list),
]}
