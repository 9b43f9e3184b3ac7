"""Builds a package: the command, the static and shared libraries, the headers, and files for
pkg-config and CMake. It works wherever it is unpacked. Prints the path of what it has made."""

import argparse
import platform
import re
import shutil
from pathlib import Path

from devkit import toolchain
from devkit.cache import scratch_folder
from devkit.paths import ROOT
from devkit.process import Failure, exit_with, run

_TEMPLATES = {"*.pc.in": "lib/pkgconfig", "*.cmake.in": "lib/cmake/Floe"}
# What the inline code of Abseil's headers calls, when a program uses Floe's.
_PUBLIC_LIBS = ("absl_status", "absl_statusor", "absl_throw_delegate")
_ALWAYS_LINKED = re.compile(r"c|gcc_s")


def _copy(source: Path, target: Path, mode: int = 0o644) -> None:
    """Replaces the target, and doesn't write through it, since a program may have it mapped."""
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)
    shutil.copyfile(source, target)
    target.chmod(mode)


def _link(name: Path, target: str) -> None:
    name.unlink(missing_ok=True)
    name.symlink_to(target)


def _link_flags(names: list[str]) -> str:
    return " ".join(f"-l{name}" for name in dict.fromkeys(names))


def install(prefix: Path) -> str:
    """Builds Floe and puts its files under the prefix. Returns its version."""
    command = toolchain.build_floe()
    built = toolchain.bazel_build("//tools/packaging:libraries") / "tools/packaging"
    version = run([command, "--version"]).split()[1]
    dynamic = run(["objdump", "-p", built / "libfloe.so"])
    soname: str = re.findall(r"SONAME\s+(\S+)", dynamic)[0]
    needed = [name for name in re.findall(r"NEEDED\s+lib(\S+)\.so", dynamic)
              if not _ALWAYS_LINKED.fullmatch(name)]

    _copy(command, prefix / "bin/floe", 0o755)
    run(["strip", prefix / "bin/floe"])
    _copy(built / "libfloe.a", prefix / "lib/libfloe.a")
    _copy(built / "libfloe.so", prefix / f"lib/libfloe.so.{version}")
    _link(prefix / "lib" / soname, f"libfloe.so.{version}")
    _link(prefix / "lib/libfloe.so", soname)
    for header in (ROOT / "src/api").glob("*.h"):
        if not header.stem.endswith("_access"):
            _copy(header, prefix / "include/floe" / header.name)

    facts = {"VERSION": version, "SONAME": soname, "PUBLIC_LIBS": _link_flags([*_PUBLIC_LIBS]),
             "ALL_LIBS": _link_flags([*_PUBLIC_LIBS, *needed])}
    for pattern, folder in _TEMPLATES.items():
        (prefix / folder).mkdir(parents=True, exist_ok=True)
        for template in (ROOT / "tools/packaging").glob(pattern):
            text = re.sub(r"@(\w+)@", lambda name: facts[name[1]], template.read_text())
            (prefix / folder / template.stem).write_text(text)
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
