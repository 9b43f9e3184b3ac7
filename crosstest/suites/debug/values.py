"""A variable may be optimised out, and is never wrong. Nor does describing it change the code."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from crosstest.runner import gdb
from crosstest.runner.suite import Test, Translate, directly, through_assembler
from crosstest.suites.debug import random_programs
from devkit.bench.debug import coverage
from devkit.compilers import toolchain
from devkit.compilers.targets import Target
from devkit.compilers.toolchain import Floe
from devkit.programs.applications import with_debug_info
from devkit.programs.catalog import PROGRAMS, Program
from devkit.system import packages
from devkit.system.process import Failure, run

_RECORDER = Path(__file__).with_name("record_stops.py")
_DWARFDUMP = "llvm-dwarfdump-22"
_NUM_SEEDS, _NUM_PLAIN_SEEDS = 60, 30
_QUICK_SEEDS = (0, 1, 30)
# LLVM's whole pipeline makes mistakes of its own. Most show in llc's code too; these are in the
# bitcode of the seeds that go through it, where llc shows no value at all.
_NUM_LLVM_SEEDS = 10
_WRONG_IN_BITCODE = {
    2: "at line 402,",  # A jump has the line of a probe that it doesn't lead to.
    3: " v60 in ",  # A comparison is inverted under its record.
    4: " v75 in ",  # A record is lost, so the one before it stays in force.
    5: " p44 in ",  # Bits that the code doesn't need are changed.
    7: " p50 in ",  # A record is lost.
}
_SAFE_PASSES = "-passes=function(sroa),cgscc(inline,function(sroa))"
_PRODUCERS = (19, 14, 22)
_QUICK_PROGRAMS = ("bzip2",)
# Of the values that the -O0 build shows at the same stops. A build that showed none would pass.
_LEAST_SHOWN = 0.2
_LEAST_COVERAGE = 0.9


class _Frame(NamedTuple):
    function: str
    line: int
    values: dict[str, str]


class _Stop(NamedTuple):
    ticks: int
    frames: list[_Frame]


def _stops(code: Path, wanted: Callable[[int, bool], bool], target: Target,
           work: Path) -> list[_Stop]:
    """Stops at each row of the line table that is wanted, given its line and statement mark."""
    executable = toolchain.link([code], target, work / "case")
    main = re.findall(r"(?m)^(\w+) T main$", run([target.tool("nm"), executable]))[0]
    rows = re.findall(r"(?m)^0x(\w+) +(\d+) (.*)", run([_DWARFDUMP, "--debug-line", executable]))
    # Of several rows at one address, the last is the one that has code.
    last_rows = {int(address, 16) - int(main, 16): (int(line), "is_stmt" in flags)
                 for address, line, flags in rows if "end_sequence" not in flags}
    offsets = [offset for offset, row in last_rows.items() if wanted(*row)]
    (work / "stops.json").write_text(json.dumps(offsets))
    seen = work / "seen.json"
    seen.unlink(missing_ok=True)
    output = gdb.transcript([*target.runner, executable], target, [f"source {_RECORDER}"], work)
    if not seen.exists() or "Python Exception" in output:
        raise Failure(f"GDB failed:\n{output[-2000:]}")
    return [_Stop(ticks, [_Frame(*frame) for frame in frames])
            for ticks, frames in json.loads(seen.read_text())]


def _differences(stop: _Stop, truth: _Stop) -> list[str]:
    """A frame may be missing, as a tail call's is."""
    true_frames = {frame.function: frame for frame in truth.frames}
    found = []
    for function, line, values in stop.frames:
        true = true_frames.get(function)
        if true is None or line not in (true.line, 0):
            found.append(f"{function} is not at line {line}")
            continue
        found += [f"{name} in {function} is {true.values.get(name)}, and not {value}"
                  for name, value in values.items() if true.values.get(name) != value]
    return found


def _mistakes(stops: Sequence[_Stop], truths: Sequence[_Stop]) -> Iterator[str]:
    """Each stop must agree with some one visit of the -O0 build's, between the same two probes."""
    visits = defaultdict(list)
    for truth in truths:
        visits[truth.ticks, truth.frames[0].line].append(truth)
    for stop in stops:
        line = stop.frames[0].line
        found = [_differences(stop, truth) for truth in visits[stop.ticks, line]]
        for difference in min(found, key=len, default=["the program doesn't come here"]):
            yield f"at line {line}, after {stop.ticks} ticks, {difference}"


def _mean_shown(stops: Sequence[_Stop]) -> float:
    """An array counts as one value."""
    return sum(len({name.partition("[")[0] for name in stop.frames[0].values})
               for stop in stops) / max(len(stops), 1)


def _check_values(seed: int, translate: Translate, floe: Floe, work: Path) -> None:
    """At -O3 the optimiser is Floe's. At -O2 it is LLVM's, and at -O1 a few of LLVM's passes.

    LLVM's optimiser moves code between lines, so its bitcode stops only at the probes.
    """
    target, llvm = floe.target, _PRODUCERS[seed % len(_PRODUCERS)]
    packages.require("llvm-22", f"clang-{llvm}", f"llvm-{llvm}")
    source = work / f"random{seed}.c"
    # QEMU 7.2's stub swaps the halves of NEON's registers at a stop, which spoils a vector loop.
    can_stop_in_vectors = not (target.runner and target.has_vector_registers)
    has_idioms = seed >= _NUM_PLAIN_SEEDS and can_stop_in_vectors
    source.write_text(random_programs.program(seed, has_idioms))
    lines = ["", *source.read_text().splitlines()]
    is_from_llvm = floe.level == 2

    def bitcode(*flags: str) -> Path:
        return toolchain.compile_c(source, target, [*flags, "-g", "-ffp-contract=off"],
                                   f"clang-{llvm}")

    def is_stop(line: int, is_statement: bool) -> bool:
        if is_from_llvm:
            return is_statement and lines[line] == random_programs.PROBE
        # At -O0, a jump to what follows has no code.
        return (is_statement and lines[line].endswith((";", random_programs.CALL)) and
                lines[line] != "break;")

    def is_visit(line: int, is_statement: bool) -> bool:
        return is_stop(line, is_statement or lines[line].endswith(random_programs.CALL))

    truths = _stops(directly(replace(floe, level=0), bitcode("-O0"), work), is_visit, target, work)
    optimized = bitcode("-O2") if is_from_llvm else bitcode(*toolchain.UNOPTIMIZED)
    if floe.level == 1:
        run([f"opt-{llvm}", _SAFE_PASSES, optimized, "-o", work / "promoted.bc"])
        optimized = work / "promoted.bc"
    stops = _stops(translate(floe, optimized, work), is_stop, target, work)
    mistakes = list(_mistakes(stops, truths))
    if mistakes and is_from_llvm:
        peer = _stops(toolchain.llc_object(optimized, target, 2, llvm), is_stop, target, work)
        excused = set(_mistakes(peer, truths))
        known = _WRONG_IN_BITCODE.get(seed)
        mistakes = [mistake for mistake in mistakes
                    if mistake not in excused and not (known and known in mistake)]
    if mistakes:
        raise Failure("\n".join(mistakes[:20]))
    if _mean_shown(stops) < _LEAST_SHOWN * _mean_shown(truths):
        raise Failure(f"only {_mean_shown(stops):.1f} values are shown at each stop")


def _check_same_code(program: Program, floe: Floe, work: Path) -> None:
    def code(bitcode: Path) -> list[str]:
        return run([floe.target.tool("objdump"), "-s", "-j", ".text", "-j", ".rodata",
                    floe.compile(bitcode, work / "case.o")]).splitlines()

    described = with_debug_info(program).bitcode(floe.target, optimized=floe.level != 3)
    run([toolchain.OPT, "--strip-debug", described, "-o", work / "bare.bc"])
    if code(described) != code(work / "bare.bc"):
        raise Failure("debug information changes the code")


def _check_coverage(program: Program, floe: Floe, work: Path) -> None:
    bitcode = with_debug_info(program).bitcode(floe.target)
    own = coverage(directly(floe, bitcode, work))
    peer = coverage(toolchain.llc_object(bitcode, floe.target))
    if own < _LEAST_COVERAGE * peer:
        raise Failure(f"locations cover {own:.1f}% of their scopes, and llc's {peer:.1f}%")


def tests(target: Target) -> Iterator[Test]:
    for seed in range(_NUM_SEEDS):
        translate = through_assembler if seed % 4 == 1 else directly
        yield Test(f"values/{seed}", partial(_check_values, seed, translate),
                   is_long=seed not in _QUICK_SEEDS,
                   levels=(1, 2, 3) if seed < _NUM_LLVM_SEEDS else (1, 3))
    for name, program in PROGRAMS.items():
        is_long = name not in _QUICK_PROGRAMS
        yield Test(f"same-code/{name}", partial(_check_same_code, program), is_long, (0, 2, 3))
        yield Test(f"coverage/{name}", partial(_check_coverage, program), is_long, (2,))
