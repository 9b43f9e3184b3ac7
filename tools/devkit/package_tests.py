"""Unpacks the package outside the checkout, and builds and runs the manual's programs against it.

With --all, it also uses Floe from another Bazel workspace through a local git URL: with the Bazel
on PATH, and with Bazel 7. Each of those compiles all of Floe again.
"""

import argparse
import re
import shlex
import shutil
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from devkit import options, package, packages
from devkit.cache import scratch_folder
from devkit.paths import CACHE, ROOT
from devkit.process import Command, Failure, attempt, exit_with, in_parallel, note, run
from devkit.tally import Tally

# Takes an empty folder, and raises Failure if the test fails.
Check = Callable[[Path], None]

_WARNINGS = ("-Wall", "-Wextra", "-Werror")
_COMPILERS = {"c": ("cc", "-std=c99", "-pedantic"), "cpp": ("c++", "-std=c++20")}
_EXPORTED = re.compile(r"floe_\w+|__jit_debug_\w+|\w*_Unwind_Find_\w+|floe::(\w+).*")
# In place of what Bazel would download for the workspace's own sake.
_OFFLINE = """
load("@floe//third_party:offline_rules.bzl", "offline_rules")
offline_rules()
local_repository(name = "bazel_skylib", path = "/usr/share/bazel/tools/skylib")
"""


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
        _expect(command, "".join(f"{line}\n" for line in lines))


def _expect(command: Command, expected: str) -> None:
    if (output := run(command, timeout=20)) != expected:
        raise Failure(f"{command[-1]} prints {output!r}, not {expected!r}")


def _blocks(page: str, language: str) -> list[str]:
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / page).read_text())


def _listing(page: str, language: str) -> Listing:
    [text] = [block for block in _blocks(page, language) if "int main(" in block]
    return Listing(page, language, text)


def _needs_libfloe(program: Path) -> bool:
    return "libfloe.so" in run(["objdump", "-p", program])


def _by_pkg_config(prefix: Path, listing: Listing, work: Path) -> None:
    def ask(*query: str) -> list[str]:
        return shlex.split(run(["env", f"PKG_CONFIG_PATH={prefix}/lib/pkgconfig", "pkg-config",
                                *query]))

    compiler = _COMPILERS[listing.language]
    run([*compiler, *_WARNINGS, *ask("--cflags", "floe"), "-c", listing.save(work)], cwd=work)
    for name in ("floe", "floe-static"):
        run([compiler[0], "main.o", *ask("--libs", name), "-o", name], cwd=work)
        if _needs_libfloe(work / name) != (name == "floe"):
            raise Failure(f"{name}.pc links the wrong kind of library")
        listing.check(["env", f"LD_LIBRARY_PATH={prefix}/lib", work / name])


def _by_cmake(prefix: Path, listing: Listing, work: Path) -> None:
    listing.save(work)
    shutil.copy(ROOT / "tests/package/CMakeLists.txt", work)
    language = "C" if listing.language == "c" else "CXX"
    run(["cmake", "-S.", "-Bbuild", f"-DCMAKE_PREFIX_PATH={prefix}", f"-DLANGUAGE={language}"],
        cwd=work)
    run(["cmake", "--build", "build"], cwd=work)
    for name in ("shared", "static"):
        if _needs_libfloe(work / "build" / name) != (name == "shared"):
            raise Failure(f"the {name} target links the wrong kind of library")
        listing.check([work / "build" / name])


def _exports_only_the_api(prefix: Path, work: Path) -> None:
    headers = "".join(header.read_text() for header in (prefix / "include/floe").iterdir())
    declared = set(re.findall(r"\b(floe_\w+)\(", headers))
    public = set(re.findall(r"(?m)^(?:class|struct) (\w+)", headers))
    public |= set(re.findall(r"(?m)^\w.* (\w+)\(", headers))
    for library, table in (("libfloe.so", "--dynamic"), ("libfloe.a", "--extern-only")):
        names = run(["nm", table, "--defined-only", "--demangle", "--just-symbols",
                     prefix / "lib" / library]).splitlines()
        strays = [name for name in names
                  if not (match := _EXPORTED.fullmatch(name)) or match[1] not in {None, *public}]
        if strays:
            raise Failure("\n".join([f"{library} exports what isn't public:", *strays[:20]]))
        if missing := declared - set(names):
            raise Failure(f"{library} lacks {', '.join(sorted(missing))}")


def _command_translates(prefix: Path, work: Path) -> None:
    folder = ROOT / "tests/package/workspace"
    run(["llvm-as-19", folder / "answer.ll", "-o", "answer.bc"], cwd=work)
    run([prefix / "bin/floe", "answer.bc", "-o", "answer.o"], cwd=work)
    run(["cc", folder / "ask.c", "answer.o", "-o", "ask"], cwd=work)
    _expect([work / "ask"], "42\n")


def _from_python(prefix: Path, work: Path) -> None:
    run(["python3", ROOT / "docs/examples/from_python.py", prefix / "lib/libfloe.so"], cwd=work)


def _installed_tests(prefix: Path) -> Iterator[tuple[str, Check]]:
    first = _listing("README.md", "cpp")
    in_c = _listing("docs/embedding.md", "c")
    for listing in (first, _listing("docs/embedding.md", "cpp"), in_c):
        yield (f"pkg-config/{listing.page}/{listing.language}",
               partial(_by_pkg_config, prefix, listing))
    for listing in (first, in_c):
        yield f"cmake/{listing.language}", partial(_by_cmake, prefix, listing)
    yield "exports", partial(_exports_only_the_api, prefix)
    yield "command", partial(_command_translates, prefix)
    yield "python", partial(_from_python, prefix)


def _commit_checkout(repository: Path) -> str:
    """Makes a repository of the checkout as it stands, committed or not. Returns the commit."""
    git = ["git", f"--git-dir={repository}", f"--work-tree={ROOT}"]
    run(["git", "init", "--bare", repository])
    run([*git, "add", "--all"], cwd=ROOT)
    run([*git, "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m", "Floe"])
    return run([*git, "rev-parse", "HEAD"]).strip()


def _from_a_workspace(bazel: Command, flags: Sequence[str], work: Path) -> None:
    commit = _commit_checkout(work / "floe.git")
    workspace = Path(shutil.copytree(ROOT / "tests/package/workspace", work / "workspace"))
    listing = _listing("README.md", "cpp")
    listing.save(workspace)
    [manual] = [text for text in _blocks("docs/embedding.md", "python") if "git_repository" in text]
    with open(workspace / "WORKSPACE", "w") as file:
        file.write(manual.replace("URL", (work / "floe.git").as_uri()).replace("COMMIT", commit))
        file.write(_OFFLINE)

    def build(*targets: str) -> None:
        result = attempt([*start, "build", *flags, f"--disk_cache={CACHE}/workspace",
                          "--noshow_progress", "--incompatible_strict_action_env", *targets],
                         cwd=workspace)
        if result.returncode != 0:
            raise Failure(result.stderr)  # Whole, since the cause comes last.

    start = [*bazel, f"--output_base={work}/bazel"]
    try:
        # Running this one would take a second, optimised build of the command.
        build("--nobuild", "//:answer_by_default")
        build("//:main", "@floe//tools/floe")
        listing.check([workspace / "bazel-bin/main"])
        shutil.copy(workspace / "bazel-bin/external/floe/tools/floe/floe", workspace / "built_floe")
        build("//:ask")
        _expect([workspace / "bazel-bin/ask"], "42\n")
    finally:
        attempt([*start, "shutdown"], cwd=workspace)


def _conda_bazel_7() -> Command:
    prefix = CACHE / "bazel-7"
    if not (prefix / "bin/bazel").exists():
        if not shutil.which("micromamba"):
            raise Failure("name a Bazel 7 with --bazel7, or put micromamba on PATH to install one")
        note("Installing Bazel 7")
        run(["micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge", "bazel=7.7.1"])
    return [prefix / "bin/bazel", f"--server_javabase={prefix}/lib/jvm"]


def _workspace_tests(bazel_7: Path | None) -> Iterator[tuple[str, Check]]:
    def with_bazel_7(work: Path) -> None:
        packages.require("bazel-skylib")
        _from_a_workspace([bazel_7] if bazel_7 else _conda_bazel_7(), ["--noenable_bzlmod"], work)

    yield "workspace/debian", partial(_from_a_workspace, ["bazel"], [])
    yield "workspace/bazel-7", with_bazel_7


def _failure(test: tuple[str, Check]) -> str | None:
    name, check = test
    with scratch_folder() as work:
        try:
            check(work)
        except Failure as failure:
            return f"FAIL package/{name}\n{textwrap.indent(str(failure), '  ')}"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/test-package", description=__doc__)
    parser.add_argument("--all", action="store_true", help="run the Bazel workspaces' tests too")
    parser.add_argument("--bazel7", type=options.executable, metavar="PATH",
                        help="default: conda-forge's, which micromamba installs")
    parser.add_argument("--filter", type=options.pattern, default="", metavar="REGEX",
                        help="run only the tests with a match in their name")
    arguments = parser.parse_args()
    packages.require("cmake", "git", "make", "pkgconf", *packages.BUILD, *packages.REFERENCE)
    tally = Tally()

    def chosen(tests: Iterable[tuple[str, Check]]) -> list[tuple[str, Check]]:
        return [test for test in tests if arguments.filter.search(test[0])]

    with scratch_folder() as work:
        if tests := chosen(_installed_tests(work / "installed")):
            packages.unpack(package.archive(work), work / "installed")
        if arguments.all:
            tests += chosen(_workspace_tests(arguments.bazel7))
        for failure in in_parallel(_failure, tests):
            tally.count(failure is None)
            if failure is not None:
                print(failure, flush=True)
    return tally.finish()


if __name__ == "__main__":
    exit_with(main)
