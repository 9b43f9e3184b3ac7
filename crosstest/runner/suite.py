"""What every suite is made of."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from devkit.compilers import toolchain
from devkit.compilers.toolchain import Floe


@dataclass(frozen=True)
class Test:
    name: str
    # Takes the compiler under test and an empty folder. Raises Failure if the test fails.
    check: Callable[[Floe, Path], None]
    # Whether it runs only under --all.
    is_long: bool = False
    # Floe's, each of which makes a job.
    levels: tuple[int, ...] = toolchain.LEVELS


def for_back_end(tests: Iterable[Test]) -> Iterator[Test]:
    """-O1 in place of -O2, whose optimiser would simplify away what such tests are made of."""
    for test in tests:
        yield replace(test, levels=tuple(1 if level == 2 else level for level in test.levels))


class NoReference(Exception):
    """An outside test that clang and llc don't pass either, so it says nothing about Floe."""


class CannotRun(Exception):
    """The test needs what this run lacks, such as instructions that the processor doesn't have."""


def require_host_feature(name: str) -> None:
    if name not in Path("/proc/cpuinfo").read_text().split():
        raise CannotRun(f"this processor lacks {name}")


# Turns bitcode into an object in the given folder.
Translate = Callable[[Floe, Path, Path], Path]


def directly(floe: Floe, bitcode: Path, work: Path) -> Path:
    return floe.compile(bitcode, work / f"{bitcode.stem}.o")


def through_assembler(floe: Floe, bitcode: Path, work: Path) -> Path:
    assembly = floe.compile(bitcode, work / f"{bitcode.stem}.s", "asm")
    return toolchain.assemble(assembly, floe.target, assembly.with_suffix(".o"))
