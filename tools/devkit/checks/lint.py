"""Checks C++ with clang-format and clang-tidy, Python with flake8 and mypy, and shell scripts."""

import argparse
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path

from devkit.system import packages
from devkit.system.cache import cached, tool_stamp
from devkit.system.paths import CACHE, ROOT
from devkit.system.process import Command, Failure, attempt, exit_with, in_parallel, run

_CLANG_TIDY = "clang-tidy-22"
_COMPILE_FLAGS = ["-xc++", "-std=c++20", "-fno-rtti", "-Wall", "-Wextra",
                  "-iquote", ".", "-isystem", "/usr/lib/llvm-19/include"]
# The cases' layout is part of what they test, or keeps their macros readable.
_UNFORMATTED = Path("crosstest/cases")
_INCLUDE = re.compile(r'^\s*#\s*include\s+"([^"]+)"', re.MULTILINE)

Check = Callable[[], object]


def _project_files() -> list[Path]:
    listing = run(["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"], cwd=ROOT)
    return sorted({Path(name) for name in listing.split("\0") if (ROOT / name).is_file()})


def _expand(arguments: Sequence[Path], project: Sequence[Path]) -> Iterator[Path]:
    """The project's files that the arguments name or contain."""
    for argument in arguments:
        files = [file for file in project if (ROOT / file).is_relative_to(argument.resolve())]
        if not files:
            raise Failure(f"{argument} is not among the project's files")
        yield from files


def _is_shell(file: Path) -> bool:
    with open(ROOT / file, "rb") as stream:
        return file.suffix == ".sh" or re.match(rb"#!.*\b(ba)?sh\b", stream.readline()) is not None


@cache
def _direct_includes(file: Path) -> list[Path]:
    names = _INCLUDE.findall(re.sub(r"<floe/(.*)>", r'"src/api/\1"', (ROOT / file).read_text()))
    places = [folder / name for name in names for folder in (Path(), file.parent)]
    return [place for place in places if (ROOT / place).is_file()]


def _with_includes(*files: Path) -> set[Path]:
    seen, pending = set(), list(files)
    while pending:
        if (file := pending.pop()) not in seen:
            seen.add(file)
            pending += _direct_includes(file)
    return seen


def _lint(command: Command) -> None:
    result = attempt(command, cwd=ROOT)
    if result.returncode != 0:
        raise Failure(re.sub(r"(?m)^\d+ warnings? .*generated\.\n", "",
                             result.stdout + result.stderr).rstrip())


def _public_includes() -> Path:
    """Where <floe/NAME.h> finds the headers of whichever checkout is the current folder."""
    def make(folder: Path) -> None:
        folder.mkdir()
        (folder / "floe").symlink_to("/proc/self/cwd/src/api")

    return cached("tidy", "include", [], make)


def _compile_flags(file: Path) -> list[str]:
    """A file may name flags of its own. The cross-tests' C++ is Floe's input, and may use RTTI."""
    own = " ".join(re.findall(r"(?m)^// Flags: (.*)", (ROOT / file).read_text())).split()
    if file.parts[0] != "crosstest":
        return [*_COMPILE_FLAGS, "-I", str(_public_includes()), *own]
    return [*_COMPILE_FLAGS, "-frtti", "-isystem", "/usr/include/eigen3", *own]


def _tidy(file: Path) -> None:
    """Only a pass is cached, under the content of the file and of all its project headers."""
    command = [_CLANG_TIDY, "--quiet", str(file), "--", *_compile_flags(file)]

    def check(stamp: Path) -> None:
        _lint(command)
        stamp.touch()

    sources = [ROOT / source for source in sorted(_with_includes(file))]
    cached("tidy", "passed", [tool_stamp(_CLANG_TIDY), *command, ROOT / ".clang-tidy", *sources],
           check)


def _checks(files: Sequence[Path]) -> Iterator[Check]:
    def with_suffix(*suffixes: str) -> list[Path]:
        return [file for file in files if file.suffix in suffixes]

    formatted = [file for file in with_suffix(".c", ".cc", ".h")
                 if not file.is_relative_to(_UNFORMATTED)]
    batches: list[tuple[Command, list[Path]]] = [
        (["clang-format-19", "--dry-run", "--Werror"], formatted),
        (["flake8", "--jobs=1"], with_suffix(".py")),
        (["mypy", f"--cache-dir={CACHE / 'mypy'}"], with_suffix(".py")),
        (["shellcheck"], list(filter(_is_shell, files))),
    ]
    for command, batch in batches:
        if batch:
            yield partial(_lint, [*command, *batch])
    # A header is checked with the sources that include it, or else by itself. One for C is no C++.
    covered = _with_includes(*with_suffix(".cc", ".c"))
    for file in with_suffix(".cc") + [file for file in with_suffix(".h") if file not in covered]:
        yield partial(_tidy, file)


def _complaint(check: Check) -> str | None:
    try:
        check()
    except Failure as failure:
        return str(failure)
    return None


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/lint", description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE",
                        help="files or folders (default: the whole project)")
    arguments = parser.parse_args()
    packages.require(*packages.BUILD, *packages.LINT)
    files = sorted(set(_expand(arguments.files or [ROOT], _project_files())))
    complaints: set[str] = set()
    for complaint in in_parallel(_complaint, _checks(files)):
        # A fault in a header comes back from each source that includes it.
        if complaint is not None and complaint not in complaints:
            complaints.add(complaint)
            print(complaint, flush=True)
    print(f"lint: {'FAILED' if complaints else 'clean'} ({len(files)} files)")
    return int(bool(complaints))


if __name__ == "__main__":
    exit_with(main)
