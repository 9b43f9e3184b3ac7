"""Programs that check one request each, as an object and through GNU as.

A case is for clang 22. Comments in it may say more, for all targets or "on" one:

  Flags:, Floe:, Peer:, Link:   More flags for clang, Floe, GCC's `#ifdef PEER` half, the linker
  Text has:, Text lacks:        A pattern for Floe's assembly text
  Sections has:                 A pattern for what readelf says of the object's sections and notes

In IR, WORD stands for the integer of a pointer's size.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from crosstest.runner.suite import Test, Translate, directly, through_assembler
from crosstest.suites.command import expect_match
from crosstest.suites.requests import flags, refusals
from devkit.compilers import toolchain
from devkit.compilers.targets import Target
from devkit.compilers.toolchain import Floe
from devkit.system import packages
from devkit.system.cache import cached
from devkit.system.process import run

_CASES = Path(__file__).parent / "cases"


def bitcode_of(source: Path, target: Target, clang_flags: list[str]) -> Path:
    if source.suffix != ".ll":
        return toolchain.compile_c(source, target, ["-O2", "-w", *clang_flags], flags.CLANG)
    text = source.read_text().replace("WORD", f"i{target.pointer_bits}")
    own = cached("sources", source.name, [text], lambda path: path.write_text(text))
    return toolchain.assemble_ir(own)


def check_case(source: Path, translate: Translate, floe: Floe, work: Path) -> None:
    packages.require(flags.CLANG, "lld-19")
    target, text = floe.target, source.read_text()

    def said(key: str) -> list[str]:
        return re.findall(rf"(?m)^(?://|;) {key}(?: on {target.architecture})?: (.*)", text)

    def words(key: str) -> list[str]:
        return " ".join(said(key)).split()

    floe = replace(floe, flags=(*floe.flags, *words("Floe")))
    bitcode = bitcode_of(source, target, words("Flags"))
    objects = [translate(floe, bitcode, work)]
    assembly = floe.compile(bitcode, work / "case.s", "asm").read_text()
    for key, is_wanted in ("Text has", True), ("Text lacks", False):
        for pattern in said(key):
            expect_match(assembly, pattern, is_wanted)
    for pattern in said("Sections has"):
        expect_match(run(["readelf", "-WSn", objects[0]]), pattern)
    if "#ifdef PEER" in text:
        objects.append(toolchain.native_object(source, target, ["-O2", "-DPEER", *words("Peer")]))
    executable = toolchain.link(objects, target, work / "case", flags=words("Link"))
    run([*target.runner, executable], timeout=toolchain.TIMEOUT_SECONDS)


def cases_in(folder: Path, target: Target) -> list[Path]:
    return [source for source in sorted(folder.iterdir())
            if source.suffixes[:-1] in ([], [f".{target.architecture}"])]


def tests(target: Target) -> Iterator[Test]:
    for source in cases_in(_CASES, target):
        for form, translate in ("obj", directly), ("asm", through_assembler):
            yield Test(f"{source.name}/{form}", partial(check_case, source, translate))
    yield from flags.tests(target)
    yield from refusals.tests(target)
