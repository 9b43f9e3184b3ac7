"""Unpacks the package outside the checkout, and builds and runs the manual's programs against it.

With --all, it also uses Floe from another Bazel workspace through a local git URL: with the Bazel
on PATH, and with Bazel 7. Each of those compiles all of Floe again.
"""

import argparse
import re
import shutil
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from signal import SIGINT, SIGKILL, SIGTERM

from devkit.checks.tally import Tally
from devkit.compilers import options
from devkit.package import files, hosts, sizes
from devkit.package.hosts import Check, Listing, blocks, conda_package, expect, listing_of, needed
from devkit.system import packages
from devkit.system.cache import scratch_folder
from devkit.system.paths import CACHE, ROOT, matching
from devkit.system.process import Command, Failure, attempt, exit_with, in_parallel, note, run

_HOOKS = re.compile(r"__jit_debug_\w+|\w*_Unwind_Find_\w+")
# In place of what Bazel would download for the workspace's own sake.
_OFFLINE = """
load("@floe//third_party:offline_rules.bzl", "offline_rules")
offline_rules()
local_repository(name = "bazel_skylib", path = "/usr/share/bazel/tools/skylib")
"""


def _by_cmake(prefix: Path, listing: Listing, work: Path, flags: Sequence[str] = ()) -> None:
    listing.save(work)
    shutil.copy(ROOT / "tests/package/CMakeLists.txt", work)
    language = "C" if listing.language == "c" else "CXX"
    run(["cmake", "-S.", "-Bbuild", f"-DCMAKE_PREFIX_PATH={prefix}", f"-DLANGUAGE={language}",
         *flags], cwd=work)
    run(["cmake", "--build", "build"], cwd=work)
    for name in ("shared", "static"):
        if ("libfloe.so.0" in needed(work / "build" / name)) != (name == "shared"):
            raise Failure(f"the {name} target links the wrong kind of library")
        listing.check([work / "build" / name])


def _by_cmake_with_own_abseil(prefix: Path, work: Path) -> None:
    lib = hosts.conda_abseil() / "lib"
    _by_cmake(prefix, listing_of("README.md", "cpp"), work,
              [f"-Dabsl_DIR={lib}/cmake/absl",
               f"-DCMAKE_EXE_LINKER_FLAGS=-L{lib} -Wl,-rpath,{lib}"])
    if not all((lib / name).exists() for name in needed(work / "build/static")):
        raise Failure("the program doesn't use its project's Abseil")


def _exports_only_the_api(prefix: Path, work: Path) -> None:
    headers = "".join(header.read_text() for header in matching(prefix, "include/floe/floe*.h"))
    declared = set(re.findall(r"\b(floe_\w+)\(", headers))
    for library, table in (("libfloe.so", "--dynamic"), ("libfloe.a", "--extern-only")):
        names = set(run(["nm", table, "--defined-only", "--just-symbols",
                         prefix / "lib" / library]).split())
        if strays := sorted(name for name in names - declared if not _HOOKS.fullmatch(name)):
            raise Failure("\n".join([f"{library} exports what isn't public:", *strays[:20]]))
        if missing := declared - names:
            raise Failure(f"{library} lacks {', '.join(sorted(missing))}")


def _carries_notices(prefix: Path, work: Path) -> None:
    for name, words in (("abseil.copyright", "The Abseil Authors"),
                        ("llvm.copyright", "LLVM Exceptions to the Apache 2.0 License"),
                        ("Apache-2.0", "TERMS AND CONDITIONS FOR USE")):
        if words not in (prefix / "share/doc/floe" / name).read_text():
            raise Failure(f"{name} lacks {words!r}")


def _interruption_leaves_no_file(prefix: Path, work: Path) -> None:
    run(["llvm-as-19", ROOT / "tests/package/workspace/answer.ll", "-o", "a.bc"], cwd=work)
    run(["cc", "-shared", "-fPIC", ROOT / "tests/package/interrupt.c", "-o", "interrupt.so"],
        cwd=work)
    whole = run([prefix / "bin/floe", "a.bc", "-filetype=asm", "-o", "-"], cwd=work)
    (work / "out").mkdir()
    for call, number, more in (("write", SIGINT, ""), ("write", SIGKILL, ""),
                               ("rename", SIGTERM, ""), ("write", SIGTERM, "NO_TMPFILE=1")):
        (work / "out/a.s").write_text("old")
        result = attempt(["env", "--default-signal", f"LD_PRELOAD={work}/interrupt.so",
                          f"CALL={call}", f"SIGNAL={number:d}", *more.split(),
                          prefix / "bin/floe", "a.bc", "-o", "out/a.s"], cwd=work)
        left = {file.name: file.read_text() for file in (work / "out").iterdir()}
        if result.returncode != -number or left not in ({"a.s": "old"}, {"a.s": whole}):
            raise Failure(f"after {number.name} in {call}, the status is {result.returncode} and "
                          f"the files are {left}")


def _command_translates(prefix: Path, work: Path) -> None:
    folder = ROOT / "tests/package/workspace"
    run(["llvm-as-19", folder / "answer.ll", "-o", "answer.bc"], cwd=work)
    run([prefix / "bin/floe", "answer.bc", "-o", "answer.o"], cwd=work)
    run(["cc", folder / "ask.c", "answer.o", "-o", "ask"], cwd=work)
    expect([work / "ask"], "42\n")


def _from_python(prefix: Path, work: Path) -> None:
    run(["python3", ROOT / "docs/examples/from_python.py", prefix / "lib/libfloe.so"], cwd=work)


def _installed_tests(prefix: Path, with_conda: bool) -> Iterator[tuple[str, Check]]:
    yield from hosts.tests(prefix, with_conda)
    for listing in (listing_of("README.md", "cpp"), listing_of("docs/embedding.md", "c")):
        yield f"cmake/{listing.language}", partial(_by_cmake, prefix, listing)
    if with_conda:
        yield "conda-abseil/cmake", partial(_by_cmake_with_own_abseil, prefix)
    yield "notices", partial(_carries_notices, prefix)
    yield "interruption", partial(_interruption_leaves_no_file, prefix)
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
    listing = listing_of("README.md", "cpp")
    listing.save(workspace)
    [manual] = [text for text in blocks("docs/embedding.md", "python") if "git_repository" in text]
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
        # Running this one would take a second build of the command, as a tool.
        build("--nobuild", "//:answer_by_default")
        build("//:main", "@floe//tools/floe")
        listing.check([workspace / "bazel-bin/main"])
        # The workspace is in Bazel's default mode, where only Floe's own rules ask to optimise.
        if (size := sizes.stripped(workspace / "bazel-bin/main", work)) > sizes.PROGRAM_LIMIT:
            raise Failure(f"the README's program has {size:,} bytes")
        shutil.copy(workspace / "bazel-bin/external/floe/tools/floe/floe", workspace / "built_floe")
        build("//:ask")
        expect([workspace / "bazel-bin/ask"], "42\n")
    finally:
        attempt([*start, "shutdown"], cwd=workspace)


def _conda_bazel_7() -> Command:
    prefix = conda_package("bazel", "7.7.1")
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
    packages.require("cmake", "git", "make", "pkgconf", "libstb-dev", *packages.BUILD,
                     *packages.REFERENCE)
    tally = Tally()
    with_conda = arguments.all or shutil.which("micromamba") is not None
    if not with_conda:
        note("micromamba is not on PATH, so the hosts with conda-forge's Abseil are left out")

    def chosen(tests: Iterable[tuple[str, Check]]) -> list[tuple[str, Check]]:
        return [test for test in tests if arguments.filter.search(test[0])]

    with scratch_folder() as work:
        if tests := chosen(_installed_tests(work / "installed", with_conda)):
            packages.unpack(files.archive(work), work / "installed")
        if arguments.all:
            tests += chosen(_workspace_tests(arguments.bazel7))
        for failure in in_parallel(_failure, tests):
            tally.count(failure is None)
            if failure is not None:
                print(failure, flush=True)
    return tally.finish()


if __name__ == "__main__":
    exit_with(main)
