"""A program is many cases of one family. Each must print the hash that clang's build does."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random

from crosstest.runner.suite import Test, directly, require_host_feature
from crosstest.suites.generated import arrays, counters, functions, scopes, sequences, strings
from devkit.compilers import toolchain
from devkit.compilers.targets import Target
from devkit.compilers.toolchain import Floe
from devkit.system.cache import cached
from devkit.system.process import Failure, attempt, describe_exit, run

_PRELUDE = Path(__file__).with_name("prelude.c")
_SEEDS = 100
_QUICK_SEEDS = 2
# Seeds take turns with these. The last has neither lifetimes nor types for aliasing.
_FLAVOURS = (toolchain.UNOPTIMIZED, toolchain.UNOPTIMIZED, toolchain.UNOPTIMIZED,
             (*toolchain.UNOPTIMIZED, "-g"), ("-O0", "-Xclang", "-disable-O0-optnone"))


@dataclass(frozen=True)
class Family:
    # Gives a function of that name, without parameters, and all that it needs.
    write: Callable[[Random, str], str]
    cases: int = 20
    suffix: str = ".c"


FAMILIES = {
    "branches": Family(functions.branches),
    "aliasing": Family(functions.aliasing),
    "dead-stores": Family(functions.dead_stores),
    "pieces": Family(functions.pieces),
    "scopes": Family(scopes.case),
    "long-jumps": Family(functions.long_jumps),
    "exceptions": Family(functions.exceptions, suffix=".cc"),
    "counters": Family(counters.case, 60),
    "vectors": Family(arrays.computation, 50),
    "idioms": Family(arrays.idiom, 30),
    "sequences": Family(sequences.case, 30),
    "strings": Family(strings.case),
}


def source(name: str, seed: int) -> Path:
    family = FAMILIES[name]
    cases = [f"case{i}" for i in range(family.cases)]
    text = "\n".join([_PRELUDE.read_text(),
                      *(family.write(Random(f"{name} {seed} {case}"), case) for case in cases),
                      "int main(void) {",
                      *(f'  {{ void (*volatile run)(void) = {case}; run(); report("{case}"); }}'
                        for case in cases), "}\n"])
    return cached("generated", f"{name}{seed}{family.suffix}", [text],
                  lambda output: output.write_text(text))


def _expected(bitcode: Path, target: Target) -> list[str]:
    def record(output: Path) -> None:
        code = toolchain.clang_object(bitcode, target, level=0)
        executable = toolchain.link([code], target, output.with_name("program"))
        output.write_text(run([*target.runner, executable], timeout=toolchain.TIMEOUT_SECONDS))

    return cached("reference", "hashes", [target.name, bitcode], record).read_text().splitlines()


def _flags(seed: int, target: Target) -> list[str]:
    # Whether a product and a sum are fused is each code generator's own choice.
    flags = [*_FLAVOURS[seed % len(_FLAVOURS)], "-w", "-ffp-contract=off"]
    if target.architecture == "x86_64" and seed % 2 == 0:
        require_host_feature("avx2")
        flags.append("-march=x86-64-v3")
    return flags


def _check(name: str, seed: int, floe: Floe, work: Path) -> None:
    target, file = floe.target, source(name, seed)
    bitcode = toolchain.compile_c(file, target, _flags(seed, target))
    expected = _expected(bitcode, target)
    executable = toolchain.link([directly(floe, bitcode, work)], target, work / "program")
    result = attempt([*target.runner, executable], timeout=toolchain.TIMEOUT_SECONDS)
    printed = result.stdout.splitlines()
    wrong = [right.split()[0] for right, given in zip(expected, printed) if right != given]
    if result.returncode != 0 or len(printed) != len(expected):
        wrong.append(f"case{len(printed)}, which {describe_exit(result.returncode)}")
    if wrong:
        raise Failure(f"wrong in {file}: {', '.join(wrong)}\n"
                      f"try tools/bisect -O{floe.level} --target {target.name} {bitcode}")


def tests(_: Target) -> Iterator[Test]:
    for seed in range(1, _SEEDS + 1):
        for name in FAMILIES:
            yield Test(f"{name}/{seed}", partial(_check, name, seed), is_long=seed > _QUICK_SEEDS)
