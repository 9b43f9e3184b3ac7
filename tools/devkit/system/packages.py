"""Installs Debian's and npm's packages by name."""

import os
import shutil
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from devkit.system.cache import cached, scratch_folder
from devkit.system.process import Failure, attempt, note, run

BUILD = ("bazel-bootstrap", "clang-19", "g++", "libabsl-dev", "libgmock-dev", "libgtest-dev",
         "llvm-19-dev")
REFERENCE = ("binutils", "clang-19", "g++", "libc6-dev", "llvm-19")
UNIT_TESTS = ("clang-14", "clang-22", "llvm-14", "llvm-22", "g++-arm-linux-gnueabihf", "qemu-user",
              "graphviz", "libstb-dev", *REFERENCE)
LINT = ("clang-format-19", "clang-tidy-22", "flake8", "git", "libbenchmark-dev", "libeigen3-dev",
        "libfmt-dev", "libglm-dev", "libpugixml-dev", "mypy", "nlohmann-json3-dev", "shellcheck")

_APT = threading.Lock()


def _missing(names: Iterable[str]) -> list[str]:
    wanted = set(names)
    listing = attempt(["dpkg-query", "-W", "-f", "${db:Status-Status} ${Package}\n", *wanted])
    states = (line.split() for line in listing.stdout.splitlines())
    return sorted(wanted - {name for state, name in states if state == "installed"})


def versions(*patterns: str) -> str:
    """A cache input that changes when one of the packages is upgraded."""
    return attempt(["dpkg-query", "-W", *patterns]).stdout


def _apt_get(*arguments: str) -> None:
    sudo = [] if os.geteuid() == 0 else ["sudo"]
    run([*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-q", "-y",
         "-o", "DPkg::Lock::Timeout=600", *arguments])


def _update_lists() -> None:
    try:
        _apt_get("update")
    except Failure as failure:
        # One unreachable third-party source fails the update, though Debian's lists are fresh.
        note(f"warning: {failure}")


@cache
def require(*names: str) -> None:
    """Installs those of the Debian packages that are missing."""
    with _APT:
        if missing := _missing(names):
            note(f"Installing {' '.join(missing)}")
            _update_lists()
            _apt_get("install", "--no-install-recommends", *missing)


def unpack(tarball: Path, folder: Path) -> None:
    folder.mkdir()
    run(["tar", "-xf", tarball, "-C", folder, "--strip-components=1", "--no-same-owner"])


def _mirrors(kind: str, *conditions: str) -> str:
    """The system's Debian mirrors, as a source list whose lines start with `kind`."""
    query = ["apt-get", "indextargets", "--format", f"{kind} $(REPO_URI) $(RELEASE) main",
             "Identifier: Packages", "Origin: Debian", *conditions]
    if not run(query):
        with _APT:
            _update_lists()
    return "\n".join(sorted(set(run(query).splitlines()))) + "\n"


@contextmanager
def _downloaded(mirrors: str, *arguments: str) -> Iterator[Path]:
    """A folder where apt-get has run with lists of its own, which leaves the system's alone."""
    with scratch_folder() as work:
        (work / "sources.list").write_text(mirrors)
        (work / "lists/partial").mkdir(parents=True)
        apt = ["apt-get", "-q", "-o", f"Dir::Etc::SourceList={work}/sources.list",
               "-o", "Dir::Etc::SourceParts=-", "-o", f"Dir::State::Lists={work}/lists",
               "-o", f"Dir::Cache={work}"]
        run([*apt, "update"])
        run([*apt, *arguments], cwd=work)
        yield work


def debian_source(name: str) -> Path:
    """The upstream source tree of a Debian source package."""
    def fetch(folder: Path) -> None:
        note(f"Fetching the source of {name}")
        # The label leaves out the security archive, whose patches the upstream tarballs lack.
        mirrors = _mirrors("deb-src", "Label: Debian")
        with _downloaded(mirrors, "source", "--download-only", name) as work:
            unpack(next(work.glob("*.orig.tar.[gx]z")), folder)

    return cached("sources", name, [], fetch)


def foreign_files(name: str, architecture: str) -> Path:
    """The files of an installed package's twin for another architecture."""
    wanted = f"{name}:{architecture}={run(['dpkg-query', '-W', '-f', '${Version}', name])}"

    def fetch(folder: Path) -> None:
        note(f"Fetching {wanted}")
        with _downloaded(_mirrors(f"deb [arch={architecture}]"),
                         "-o", f"APT::Architectures::={architecture}", "download", wanted) as work:
            run(["dpkg-deb", "--extract", next(work.glob("*.deb")), folder])

    return cached("sources", name, [wanted], fetch)


def npm_source(name: str, version: str) -> Path:
    """The files of an npm package. None of its scripts is run."""
    def fetch(folder: Path) -> None:
        # Debian's npm conflicts with other builds of Node.js, which bring their own.
        if not shutil.which("npm"):
            require("npm", "ca-certificates")
        note(f"Fetching the source of {name}")
        with scratch_folder() as work:
            run(["npm", "pack", "--ignore-scripts", f"{name}@{version}"], cwd=work)
            unpack(next(work.glob("*.tgz")), folder)

    return cached("sources", name, [version], fetch)
