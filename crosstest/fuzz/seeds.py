"""The fuzzers' first inputs, cut from the tests in small pieces, and the words that they insert."""

import random
import re
import subprocess
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from crosstest.suites import whole_programs
from crosstest.suites.ops import suite as ops, x86
from devkit.compilers import toolchain
from devkit.compilers.targets import ARM32_NEON, X86_64, Target
from devkit.system import packages
from devkit.system.cache import cached, scratch_folder
from devkit.system.paths import ROOT, matching
from devkit.system.process import attempt, note, run

MAX_BYTES = 8192

# The bit of a byte of choices that tools/fuzzer/targets.cc takes for ARM32.
_CHOOSES_ARM = 2
_TARGETS = (X86_64, ARM32_NEON)
_TYPES_OF_EACH_FAMILY = 4
_OPERATIONS_OF_EACH_MODULE = 3
_PIECES_OF_EACH_CASE = 8
# As in tools/fuzzer/assembly_module.cc.
_TYPE_LETTERS = {"i1": "b", "i8": "c", "i16": "s", "i32": "i", "i64": "l", "i128": "w", "ptr": "p",
                 "float": "f", "double": "d", "x86_fp80": "x", "<2 x i32>": "u", "<": "v"}


@dataclass(frozen=True)
class Seeds:
    generate: Callable[[random.Random], Iterable[bytes]]
    # The source files whose string literals make the dictionary.
    vocabulary: tuple[str, ...]

    def folder(self) -> Path:
        """Made once: tests that are added later change little of what a corpus reaches."""
        def make(folder: Path) -> None:
            note("Making the seeds")
            packages.require(*packages.UNIT_TESTS)
            folder.mkdir()
            for number, seed in enumerate(self.generate(random.Random(1))):
                if len(seed) <= MAX_BYTES:
                    (folder / str(number)).write_bytes(seed)

        return cached("fuzz/seeds", self.generate.__name__, [Path(__file__)], make)

    def dictionary(self) -> Path:
        words = {word for source in matching(ROOT, *self.vocabulary)
                 for word in re.findall(r'"[^"\\\s/]{2,40}"', source.read_text())}
        text = "\n".join(sorted(words))
        return cached("fuzz/seeds", "dictionary", [text], lambda path: path.write_text(text))


def _choices(target: Target, rng: random.Random) -> bytes:
    return bytes([rng.randrange(256) & ~_CHOOSES_ARM | (0 if target == X86_64 else _CHOOSES_ARM)])


def _raw_strings(folder: str) -> Iterator[str]:
    for source in matching(ROOT / folder, "**/*.cc"):
        yield from re.findall(r'(?s)R"\((.*?)\)"', source.read_text())


def _assemble(text: str, version: int = 19) -> Iterator[bytes]:
    """Nothing, if the text is no module in that version's eyes."""
    result = subprocess.run([f"llvm-as-{version}"], input=text.encode(), capture_output=True)
    if result.returncode == 0:
        yield result.stdout


def _operations(target: Target, rng: random.Random) -> Iterator[bytes]:
    families: dict[str, list[ops.Generator]] = {}
    for name, generate in ops.modules(target):
        families.setdefault(name.partition("/")[0], []).append(generate)
    if target == X86_64:
        families["x86"] = [x86.sse, x86.avx]
    for generators in families.values():
        rng.shuffle(generators)
        # The families that have no types are few and varied, so they are sampled more densely.
        is_varied = len(generators) <= 8
        for generate in generators if is_varied else generators[:_TYPES_OF_EACH_FAMILY]:
            operations = list(generate())
            rng.shuffle(operations)
            for operation in operations[:_OPERATIONS_OF_EACH_MODULE * (4 if is_varied else 1)]:
                yield from _assemble("\n".join([*ops.target_lines(target), operation.definition()]))


def _cases(target: Target) -> Iterator[bytes]:
    for _, _, bitcode in whole_programs.case_modules(target):
        with scratch_folder() as work:
            # It gives up at a piece that would part an ifunc from its resolver.
            attempt(["llvm-split-19", f"-j{_PIECES_OF_EACH_CASE}", bitcode(), "-o", work / "piece"])
            yield from (piece.read_bytes() for piece in sorted(work.iterdir()))


def _debug_cases(target: Target) -> Iterator[bytes]:
    for source in matching(ROOT, "crosstest/fuzz/debug/*"):
        for clang in "clang-14", "clang-22":
            for flags in ("-O0", "-gdwarf-4"), ("-O2", "-g"), (*toolchain.UNOPTIMIZED, "-g"):
                yield toolchain.compile_c(source, target, flags, clang).read_bytes()


def bitcode(rng: random.Random) -> Iterator[bytes]:
    for target in _TARGETS:
        for module in (*_operations(target, rng), *_cases(target), *_debug_cases(target)):
            yield module + b"\0" + _choices(target, rng)
    for text in filter(re.compile(r"define |= .*global ").search, _raw_strings("tests")):
        for version in (14, 22):
            yield from _assemble(text, version)


def text(_: random.Random) -> Iterator[bytes]:
    yield from (text.encode() for text in _raw_strings("tests") if "function @" in text)
    yield from (file.read_bytes() for file in matching(ROOT, "tests/filetests/**/*.fir"))


def _letters(types: str) -> str:
    """For a list of LLVM's types, or of operands."""
    return "".join(
        "n" if re.fullmatch(r"i32 -?\d+", item)
        else next((letter for start, letter in _TYPE_LETTERS.items()
                   if re.match(start + r"\b", item)), "i")
        for item in types.strip("{ }").split(", ") if item not in ("", "void"))


def assembly(rng: random.Random) -> Iterator[bytes]:
    call = re.compile(r'call (.*) asm ([a-z ]*)"(.*)", "(.*)"\((.*)\)')
    for target in _TARGETS:
        statements = {found for _, source, bitcode in whole_programs.case_modules(target)
                      if "asm" in source.read_text()
                      for found in call.findall(run([toolchain.LLVM_DIS, bitcode(), "-o", "-"]))}
        for results, flags, template, constraints, arguments in sorted(statements):
            template = re.sub(r"\\(..)", lambda escape: chr(int(escape[1], 16)), template)
            fields = (_letters(results), _letters(arguments), constraints,
                      ("!" if "intel" in flags else "") + template)
            yield _choices(target, rng) + "`".join(fields).encode()


BITCODE = Seeds(bitcode, ("src/input/bitcode/*/*.cc", "src/target/*/*/*intrinsic*",
                          "src/target/*/isa/features.cc"))
TEXT = Seeds(text, ("src/ir/ops.def", "src/ir/text/parser*.cc", "src/ir/text/syntax.h"))
ASSEMBLY = Seeds(assembly, ("src/target/*/isa/*forms.def", "src/target/*/asm/parser.cc",
                            "src/target/*/select/inline_asm.cc",
                            "src/target/*/isa/registers.*", "src/ir/inline_asm.cc"))
