"""Builds a package: the command, the static and shared libraries, the headers, files for
pkg-config and CMake, and Abseil's and LLVM's notices. It works wherever it is unpacked, with only
the system's C and C++ libraries. Prints the path of what it has made."""

import argparse
import platform
import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from devkit.compilers import toolchain
from devkit.system.cache import scratch_folder
from devkit.system.paths import ROOT, matching
from devkit.system.process import Failure, exit_with, run

# What the C++ headers, and the use of a status, call in the host's Abseil. The libraries need none.
_ABSEIL = ("status", "statusor", "cord", "strings", "throw_delegate")
_SYSTEM_LIBS = "-lstdc++ -lm"
# A library that holds Floe must stay loaded, for its signal handlers and its thread.
_STATIC_FLAGS = f"-Wl,--gc-sections,-z,nodelete {_SYSTEM_LIBS}"
# The Debian packages whose code is linked in.
_LINKED = {"abseil": "libabsl-dev", "llvm": "llvm-19-dev"}


def _copy(source: Path, target: Path, mode: int = 0o644) -> None:
    """Replaces the target, and doesn't write through it, since a program may have it mapped."""
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)
    shutil.copyfile(source, target)
    target.chmod(mode)


def _link(name: Path, target: str) -> None:
    name.unlink(missing_ok=True)
    name.symlink_to(target)


def _fill(template: str, target: Path, facts: Mapping[str, str]) -> None:
    text = (ROOT / "tools/packaging" / template).read_text()
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(re.sub(r"@(\w+)@", lambda name: facts[name[1]], text))


def _install_build_files(folder: Path, version: str, soname: str) -> None:
    facts = {"VERSION": version, "SONAME": soname, "SYSTEM_LIBS": _SYSTEM_LIBS,
             "STATIC_FLAGS": _STATIC_FLAGS, "ABSEIL": " ".join(_ABSEIL)}
    for name in ("FloeConfig.cmake", "FloeConfigVersion.cmake"):
        _fill(f"{name}.in", folder / "cmake/Floe" / name, facts)
    # A C program that is given these flags must not come to need Abseil when it runs.
    abseil = " ".join(["-Wl,--push-state,--as-needed", *(f"-labsl_{name}" for name in _ABSEIL),
                       "-Wl,--pop-state"])
    for suffix, libs in (("", "-L${prefix}/lib -lfloe"),
                         ("-static", "${prefix}/lib/libfloe.a " + _STATIC_FLAGS)):
        for name, flags in ((f"floe{suffix}", f"{libs} {abseil}"), (f"floe-c{suffix}", libs)):
            _fill("floe.pc.in", folder / f"pkgconfig/{name}.pc",
                  {**facts, "NAME": name, "LIBS": flags})


def _install_notices(folder: Path) -> None:
    versions = {}
    for project, name in _LINKED.items():
        _copy(Path("/usr/share/doc", name, "copyright"), folder / f"{project}.copyright")
        versions[f"{project.upper()}_VERSION"] = run(["dpkg-query", "-Wf", "${Version}", name])
    _copy(Path("/usr/share/common-licenses/Apache-2.0"), folder / "Apache-2.0")
    _fill("NOTICE.in", folder / "NOTICE", versions)


def install(prefix: Path) -> str:
    """Builds Floe and puts its files under the prefix. Returns its version."""
    command = toolchain.build_floe()
    built = toolchain.bazel_build("//tools/packaging:libraries") / "tools/packaging"
    version = run([command, "--version"]).split()[1]
    soname: str = re.findall(r"SONAME\s+(\S+)", run(["objdump", "-p", built / "libfloe.so"]))[0]

    _copy(command, prefix / "bin/floe", 0o755)
    run(["strip", prefix / "bin/floe"])
    _copy(built / "libfloe.a", prefix / "lib/libfloe.a")
    _copy(built / "libfloe.so", prefix / f"lib/libfloe.so.{version}")
    _link(prefix / "lib" / soname, f"libfloe.so.{version}")
    _link(prefix / "lib/libfloe.so", soname)
    for header in matching(ROOT, "src/api/**/*.h"):
        if not header.stem.endswith("_access"):
            _copy(header, prefix / "include/floe" / header.relative_to(ROOT / "src/api"))
    _install_build_files(prefix / "lib", version, soname)
    _install_notices(prefix / "share/doc/floe")
    return version


def archive(folder: Path) -> Path:
    """Writes the package in the folder, as floe-VERSION-MACHINE.tar.gz."""
    with scratch_folder() as work:
        name = f"floe-{install(work / 'files')}-{platform.machine()}"
        (work / "files").rename(work / name)
        folder.mkdir(parents=True, exist_ok=True)
        tarball = folder.absolute() / f"{name}.tar.gz"
        run(["tar", "-czf", tarball, "--sort=name", "--owner=0", "--group=0", "--mtime=@0", name],
            cwd=work)
    return tarball


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/package", description=__doc__)
    where = parser.add_mutually_exclusive_group()
    where.add_argument("-o", dest="folder", type=Path, default=Path(), metavar="FOLDER",
                       help="where to write the .tar.gz (default: the current folder)")
    where.add_argument("--prefix", type=Path, help="install the files there instead")
    arguments = parser.parse_args()
    try:
        if arguments.prefix:
            install(arguments.prefix.expanduser())
        print(arguments.prefix or archive(arguments.folder))
    except OSError as error:
        raise Failure(f"{error.filename}: {error.strerror}") from None
    return 0


if __name__ == "__main__":
    exit_with(main)
