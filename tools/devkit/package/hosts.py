"""Builds programs against an installed package, in hosts of several kinds."""

import re
import shlex
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from devkit.system.paths import CACHE, ROOT
from devkit.system.process import Command, Failure, attempt, note, run

# Takes an empty folder, and raises Failure if the test fails.
Check = Callable[[Path], None]

_WARNINGS = ("-Wall", "-Wextra", "-Werror")
_COMPILERS = {"c": ("cc", "-std=c99", "-pedantic"), "cpp": ("c++", "-std=c++20")}
_SYSTEM_LIBRARIES = re.compile(r"lib(c|m|gcc_s|stdc\+\+)\.so.*|ld-linux.*")
_MICROMAMBA = threading.Lock()
_FILES = ROOT / "tests/package"


@dataclass(frozen=True)
class Listing:
    """A whole program in the manual. A comment in it says what it prints."""
    page: str
    language: str
    text: str

    def save(self, folder: Path) -> Path:
        source = folder / f"main.{self.language}"
        source.write_text(self.text)
        return source

    def check(self, command: Command) -> None:
        lines = re.findall(r"// Prints (.*)\.", self.text)
        expect(command, "".join(f"{line}\n" for line in lines))


def expect(command: Command, expected: str) -> None:
    if (output := run(command, timeout=20)) != expected:
        raise Failure(f"{command[-1]} prints {output!r}, not {expected!r}")


def blocks(page: str, language: str) -> list[str]:
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / page).read_text())


def listing_of(page: str, language: str) -> Listing:
    [text] = [block for block in blocks(page, language) if "int main(" in block]
    return Listing(page, language, text)


def conda_package(name: str, version: str) -> Path:
    """The prefix where micromamba has installed it."""
    prefix = CACHE / "conda" / f"{name}-{version}"
    with _MICROMAMBA:
        if not any(prefix.glob(f"conda-meta/{name}-*.json")):
            note(f"Installing conda-forge's {name} {version}")
            run(["micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge",
                 f"{name}={version}"])
    return prefix


def conda_abseil() -> Path:
    return conda_package("libabseil", "20260526.0")


def needed(program: Path) -> list[str]:
    """The shared libraries that it names, but for the system's own."""
    names = re.findall(r"NEEDED\s+(\S+)", run(["objdump", "-p", program]))
    return [name for name in names if not _SYSTEM_LIBRARIES.fullmatch(name)]


@dataclass(frozen=True)
class Host:
    """A way to build against the package at `prefix`."""
    prefix: Path
    flags: Sequence[str] = ()
    abseil: Path | None = None  # The prefix of one that isn't the system's.

    def ask(self, *query: str) -> list[str]:
        return shlex.split(run(["env", f"PKG_CONFIG_PATH={self.prefix}/lib/pkgconfig", "pkg-config",
                                *query]))

    def build(self, source: Path, work: Path,
              packages: Sequence[str] = ("floe", "floe-static")) -> Iterator[Path]:
        """Gives a program for each of pkg-config's packages."""
        compiler, *language = _COMPILERS["c" if source.suffix == ".c" else "cpp"]
        folders = [self.prefix, *([self.abseil] if self.abseil else [])]
        includes = [f"-isystem{self.abseil}/include"] if self.abseil else []
        run([compiler, *language, *_WARNINGS, *self.flags, *includes,
             *self.ask("--cflags", packages[0]), "-c", source, "-o", "main.o"], cwd=work)
        for name in packages:
            run([compiler, "main.o", *self.flags,
                 *(f"-Wl,-rpath,{folder}/lib" for folder in folders),
                 *([f"-L{self.abseil}/lib"] if self.abseil else []),
                 *self.ask("--libs", name), "-o", name], cwd=work)
            if ("libfloe.so.0" in needed(work / name)) == name.endswith("-static"):
                raise Failure(f"{name}.pc links the wrong kind of library")
            yield work / name


def _runs_listing(host: Host, listing: Listing, work: Path) -> None:
    for program in host.build(listing.save(work), work):
        listing.check([program])


def _runs_whole_api(host: Host, work: Path) -> None:
    run(["clang-19", "-O1", "-c", "-emit-llvm", _FILES / "guest.c"], cwd=work)
    for program in host.build(_FILES / "whole_api.cc", work):
        expect([program, work / "guest.bc"], "translate ok\njit ok\nsandbox ok\n")


def _runs_example(name: str, host: Host, work: Path) -> None:
    folder = ROOT / "docs/examples"
    for program in host.build(folder / f"{name}.cc", work):
        if (script := folder / f"{name}_test.sh").exists():
            run(["env", f"TEST_TMPDIR={work}", script, program, folder / "image_decoder.c"])
        else:
            run([program])


def _with_conda_abseil(prefix: Path, check: Callable[[Host, Path], None], work: Path) -> None:
    abseil = conda_abseil()
    check(Host(prefix, abseil=abseil), work)
    libraries = needed(work / "floe-static")
    if not libraries or not all((abseil / "lib" / name).exists() for name in libraries):
        raise Failure(f"the program doesn't use conda-forge's Abseil alone, but {libraries}")


def _needs_only_the_system(prefix: Path, listing: Listing, work: Path) -> None:
    # Some compilers drop an unused library by default.
    host = Host(prefix, ["-Wl,--no-as-needed"])
    programs = [*host.build(listing.save(work), work,
                            ("floe", "floe-static", "floe-c", "floe-c-static"))]
    for program in programs:
        listing.check([program])
    for file in (prefix / "bin/floe", prefix / "lib/libfloe.so", *programs):
        if strays := set(needed(file)) - {"libfloe.so.0"}:
            raise Failure(f"{file.name} needs {', '.join(sorted(strays))}")
    if any("absl" in flag for flag in host.ask("--static", "--libs", "floe-c", "floe-c-static")):
        raise Failure("a C program can't be linked without Abseil")


def _links_statically(prefix: Path, listing: Listing, work: Path) -> None:
    host = Host(prefix, ["-static"])
    for program in host.build(listing.save(work), work, ("floe-static", "floe-c-static")):
        listing.check([program])
    run(["clang-19", "-fPIC", "-DMODULE", "-c", "-emit-llvm", _FILES / "host_tls.c"], cwd=work)
    for program in host.build(_FILES / "host_tls.c", work, ["floe-c-static"]):
        expect([program, work / "host_tls.bc"], "found\nfound\n")


def _survives_unloading(prefix: Path, work: Path) -> None:
    run(["clang-19", "-fPIC", "-DMODULE", "-c", "-emit-llvm", _FILES / "unload.c"], cwd=work)
    run(["cc", "-shared", "-Wl,--whole-archive", prefix / "lib/libfloe.a",
         "-Wl,--no-whole-archive", "-lstdc++", "-lm", "-o", "plugin.so"], cwd=work)
    run(["cc", *_WARNINGS, f"-I{prefix}/include", _FILES / "unload.c", "-o", "host"], cwd=work)
    for library in prefix / "lib/libfloe.so", work / "plugin.so":
        expect([work / "host", library, work / "unload.bc"], "5\n")


def _links_only_what_it_calls(prefix: Path, listing: Listing, work: Path) -> None:
    """The listing builds a function and gives it to a JIT."""
    [program] = Host(prefix).build(listing.save(work), work, ["floe-static"])
    whole, linked = (run(["nm", "--demangle", "--defined-only", file])
                     for file in (prefix / "lib/libfloe.a", program))
    for part in ("floe::sandbox::CompileImage", "floe::OpenModule", "floe::WriteAssembly",
                 "floe::arm32::kTarget", "floe::x86_64::SelectBuiltin",
                 "floe::x86_64::ParseInstr", "floe::ParseConstraints", "floe::x86_64::Print(",
                 "floe::x86_64::kMnemonics", "floe::x86_64::CheckConfinement", "floe::Judge(",
                 "floe::WriteElfFile"):
        if part not in whole or part in linked:
            raise Failure(f"{part} should be in the library, and not in the program")


def _holds_two_string_abis(prefix: Path, work: Path) -> None:
    """Each plug-in must run its own copy of the inline API."""
    host = Host(prefix)
    (work / "plugin.cc").write_text("""
        #include <floe/jit.h>
        extern "C" bool NAME() {
          return floe::Jit::Create({.compile = {.flags = {"--block-order=structured"}}}).ok();
        }""")
    (work / "main.c").write_text(
        "_Bool abi0(void), abi1(void); int main(void) { return !abi0() || !abi1(); }")
    for abi in 0, 1:
        run(["c++", "-std=c++20", "-shared", "-fPIC", f"-DNAME=abi{abi}",
             f"-D_GLIBCXX_USE_CXX11_ABI={abi}", "plugin.cc", f"-Wl,-rpath,{prefix}/lib",
             *host.ask("--cflags", "--libs", "floe"), "-o", f"abi{abi}.so"], cwd=work)
    run(["cc", "main.c", work / "abi0.so", work / "abi1.so", "-o", "main"], cwd=work)
    run([work / "main"])


def _says_that_it_needs_cxx20(prefix: Path, work: Path) -> None:
    def check(*headers: str) -> str:
        source = work / "main.cc"
        source.write_text("".join(f"#include <floe/{name}.h>\n" for name in headers))
        return attempt(["c++", "-std=c++17", *_WARNINGS, "-fsyntax-only", "-Wfatal-errors",
                        f"-I{prefix}/include", source]).stderr

    for name in ("jit", "sandbox"):
        if "needs C++20" not in (errors := check(name)):
            raise Failure(f"{name}.h doesn't say what it needs:\n{errors}")
    if errors := check("builder", "translate"):
        raise Failure(errors)


def tests(prefix: Path, with_conda: bool) -> Iterator[tuple[str, Check]]:
    first, in_c = listing_of("README.md", "cpp"), listing_of("docs/embedding.md", "c")
    for listing in (first, listing_of("docs/embedding.md", "cpp")):
        yield f"pkg-config/{listing.page}", partial(_runs_listing, Host(prefix), listing)
    yield "c/system-libraries", partial(_needs_only_the_system, prefix, in_c)
    yield "c/static", partial(_links_statically, prefix, in_c)
    yield "c/unload", partial(_survives_unloading, prefix)
    yield "only-what-it-calls", partial(_links_only_what_it_calls, prefix, first)
    yield "c++17", partial(_says_that_it_needs_cxx20, prefix)
    for name, flag in (("old-string-abi", "-D_GLIBCXX_USE_CXX11_ABI=0"),
                       ("no-exceptions", "-fno-exceptions")):
        yield name, partial(_runs_whole_api, Host(prefix, [flag]))
    yield "sandboxed_decoder", partial(_runs_example, "sandboxed_decoder", Host(prefix))
    yield "two-string-abis", partial(_holds_two_string_abis, prefix)
    if with_conda:
        yield "conda-abseil/whole-api", partial(_with_conda_abseil, prefix, _runs_whole_api)
        for name in ("expression", "filter", "sandboxed_decoder"):
            yield (f"conda-abseil/{name}",
                   partial(_with_conda_abseil, prefix, partial(_runs_example, name)))
