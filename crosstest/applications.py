"""Real C++ and Rust programs. They take minutes to build, so they run only under --all."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from crosstest import whole_programs
from crosstest.suite import Test, directly, through_assembler
from devkit import packages, toolchain
from devkit.cache import cached, tool_stamp
from devkit.process import run
from devkit.programs import DRIVERS, Program
from devkit.targets import Target

_GOOGLETEST = Path("/usr/src/googletest/googletest")
_CRATES = Path("/usr/share/cargo/registry")
_RUSTC = "/usr/bin/rustc"


@dataclass(frozen=True)
class CxxProgram(Program):
    package: str = ""

    def bitcode(self, target: Target) -> Path:
        packages.require(self.package)
        flags = ["-O2", "-std=c++17", "-DNDEBUG", *self.defines]
        modules = [toolchain.compile_c(source, target, flags)
                   for source in [*self.sources(), DRIVERS / f"{self.name}_driver.cc"]]
        return toolchain.link_bitcode(self.name, modules)


def _crate(name: str, features: Sequence[str], *flags: str | Path) -> Path:
    source = next(_CRATES.glob(f"{name.replace('_', '-')}-[0-9]*")) / "src/lib.rs"
    command = [_RUSTC, "-O", "--edition=2018", "--crate-type=rlib", f"--crate-name={name}",
               "--cap-lints=allow", *(f'--cfg=feature="{feature}"' for feature in features),
               *flags, source]
    return cached("bitcode", f"lib{name}.rlib", [tool_stamp(_RUSTC), *map(str, command)],
                  lambda output: run([*command, "-o", output]))


class RustProgram(Program):
    """Its bitcode is too new for llc, so the reference is rustc's own executable."""

    def _build(self) -> Path:
        packages.require("rustc-web", "librust-regex-dev")
        unicode = ["unicode-case", "unicode-perl"]
        syntax = _crate("regex_syntax", unicode)
        regex = _crate("regex", ["std", *unicode], f"--extern=regex_syntax={syntax}")
        # With "link", LTO makes one module of the program, its crates and the standard library.
        command = [_RUSTC, "-O", "--edition=2021", "-Clto=fat", "-Ccodegen-units=1",
                   "--emit=llvm-bc,link", f"--crate-name={self.name}", f"-L{syntax.parent}",
                   f"--extern=regex={regex}"]
        driver = DRIVERS / f"{self.name}_driver.rs"
        return cached("bitcode", self.name, [*command, driver],
                      lambda folder: run([*command, driver, "--out-dir", folder]))

    def bitcode(self, target: Target) -> Path:
        return self._build() / f"{self.name}.bc"

    def expected_output(self, target: Target, scale: int) -> str:
        return run(self.command(self._build() / self.name, target, scale))


def tests(target: Target) -> Iterator[Test]:
    programs: list[Program] = [
        CxxProgram("json", list, package="nlohmann-json3-dev"),
        CxxProgram("eigen", list, defines=("-I/usr/include/eigen3",), package="libeigen3-dev"),
        CxxProgram("googletest", lambda: [_GOOGLETEST / "src/gtest-all.cc"], package="googletest",
                   defines=(f"-I{_GOOGLETEST}", f"-I{_GOOGLETEST}/include")),
    ]
    if target.architecture == "x86_64":
        programs.append(RustProgram("rust", list))
    for program in programs:
        for form, translate in ("obj", directly), ("asm", through_assembler):
            yield Test(f"{program.name}/{form}",
                       partial(whole_programs.check_program, program, translate), is_long=True)
