"""How large Floe is, as a command and in a program that embeds it."""

from pathlib import Path

from devkit.compilers import toolchain
from devkit.package import files, hosts
from devkit.system import packages
from devkit.system.process import run

COMMAND_LIMIT = 4_000_000
PROGRAM_LIMIT = 1_500_000


def stripped(program: Path, work: Path) -> int:
    run(["strip", program, "-o", work / "stripped"])
    return (work / "stripped").stat().st_size


def of_readme_program(floe: Path, work: Path) -> int | None:
    """Linked with libfloe.a as the README says. Only the checkout's own command has a library."""
    if floe != toolchain.OWN_FLOE:
        return None
    packages.require("pkgconf")
    files.install(work / "package")
    source = hosts.listing_of("README.md", "cpp").save(work)
    [program] = hosts.Host(work / "package").build(source, work, ["floe-static"])
    return stripped(program, work)
