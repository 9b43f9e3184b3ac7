"""Measures Floe side by side with llc, and with tpde-llc where that is on PATH.

Every figure is for the whole process, on one thread. Times are the least CPU time of several
rounds, in which the compilers take turns.
"""

import argparse
import math
import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from statistics import geometric_mean

from devkit import growth, guests, jit_bench, kernels, measure, options, toolchain
from devkit.cache import scratch_folder
from devkit.paths import ROOT
from devkit.process import Command, Failure, attempt, exit_with, note, run
from devkit.programs import Program, add_programs_argument
from devkit.shapes import SHAPES
from devkit.targets import X86_64
from devkit.toolchain import Floe

_BASELINE = "llc-O2"
_TPDE = "tpde-llc"
_COMPILERS = ("floe-O2", "floe-O0", _BASELINE, "llc-O0", _TPDE)
_JIT_MODES = {"JIT": (), "sandbox": ("--sandbox", "--timeout-ms=3600000")}

# A figure for each compiler, or for each pass.
Row = dict[str, float]


@dataclass
class Subject:
    """A program, with a command to compile it and an object for each compiler that accepts it."""
    program: Program
    bitcode: Path
    work: Path
    commands: dict[str, Command] = field(default_factory=dict)
    objects: dict[str, Path] = field(default_factory=dict)


class Bench:
    def __init__(self, arguments: argparse.Namespace, floe: Floe) -> None:
        self.floe = floe
        self.target = floe.target
        self.compilers: Sequence[str] = arguments.compilers
        self.scale: int = arguments.scale or self.target.scale
        self.counting: bool = arguments.instructions
        # Instruction counts repeat exactly.
        self.rounds: int = 1 if self.counting else arguments.rounds
        self.meter: measure.Meter = measure.cpu_milliseconds
        if self.counting:
            self.meter = measure.million_instructions

    def prepare(self, program: Program, work: Path) -> Subject:
        subject = Subject(program, program.bitcode(self.target), work)
        for name in self.compilers:
            output = work / f"{program.name}.{name}.o"
            command: Command
            if name == _TPDE:
                command = [_TPDE, subject.bitcode, "-o", output]
                if self.target.runner or not shutil.which(_TPDE):
                    continue
                if attempt(command).returncode != 0:
                    note(f"{_TPDE} refuses {program.name}")
                    continue
            elif name.startswith("llc"):
                level = int(name[-1])
                command = toolchain.llc_command(subject.bitcode, output, self.target, level)
                output = toolchain.llc_object(subject.bitcode, self.target, level)
            else:
                command = replace(self.floe, level=int(name[-1])).command(subject.bitcode, output)
                run(command)
            subject.commands[name], subject.objects[name] = command, output
        return subject

    def compile_cost(self, subject: Subject) -> Row:
        return measure.least_of(self.rounds, self.meter, subject.commands)

    def peak_memory(self, subject: Subject) -> Row:
        return measure.least_of(1, measure.peak_mebibytes, subject.commands)

    def code_size(self, subject: Subject) -> Row:
        def text_bytes(code: Path) -> int:
            return sum(map(int, re.findall(r"(?m)^\.text\S*\s+(\d+)", run(["size", "-A", code]))))

        return {name: text_bytes(code) / 1024 for name, code in subject.objects.items()}

    def run_cost(self, subject: Subject) -> Row:
        program = subject.program
        commands = {}
        for name, code in subject.objects.items():
            executable = subject.work / f"{program.name}.{name}"
            toolchain.link([code], self.target, executable)
            commands[name] = program.command(executable, self.target, self.scale)
            output = run(commands[name], timeout=toolchain.TIMEOUT_SECONDS)
            if output != program.expected_output(self.target, self.scale):
                raise Failure(f"{program.name} prints the wrong output when {name} compiles it")
        return measure.least_of(self.rounds, self.meter, commands)

    def pass_times(self, subject: Subject, compiler: str) -> Row:
        """Reads the lines `NAME MILLISECONDS NS_PER_INSTRUCTION` that follow the header."""
        best: Row = {}
        for _ in range(self.rounds):
            report = attempt([*subject.commands[compiler], "--time-passes"]).stderr
            for line in report.splitlines()[1:]:
                name, _, nanoseconds = line.split()[:3]
                best[name] = min(float(nanoseconds), best.get(name, math.inf))
        return best


def _print_table(title: str, columns: Sequence[str], rows: Mapping[str, Sequence[str]]) -> None:
    width = max(map(len, rows), default=0) + 2
    print(f"\n{title}")
    for label, cells in {"": columns, **rows}.items():
        print(f"{label:{width}}" + "".join(f"{cell:>12}" for cell in cells), flush=True)


def _cells(row: Row, columns: Sequence[str], digits: int = 1) -> list[str]:
    return [f"{row[column]:.{digits}f}" if column in row else "-" for column in columns]


def _print_comparison(title: str, rows: Mapping[str, Row], as_speedup: bool) -> None:
    """A mean is shown only for a compiler that took every program, so that the means compare."""
    columns = [name for name in (*_COMPILERS, "unscheduled")
               if any(name in row for row in rows.values())]
    means = {name: geometric_mean(row[name] for row in rows.values())
             for name in columns if all(name in row for row in rows.values())}
    lines = {label: _cells(row, columns) for label, row in {**rows, "geomean": means}.items()}
    if _BASELINE in means:
        ratios = {name: (mean / means[_BASELINE]) ** (-1 if as_speedup else 1)
                  for name, mean in means.items()}
        lines[f"speed-up on {_BASELINE}" if as_speedup else f"ratio to {_BASELINE}"] = _cells(
            ratios, columns, digits=3)
    _print_table(title, columns, lines)


def _print_passes(bench: Bench, subjects: Sequence[Subject]) -> None:
    for compiler in (name for name in bench.compilers if name.startswith("floe")):
        times = {subject.program.name: bench.pass_times(subject, compiler) for subject in subjects}
        lines = {}
        for name in dict.fromkeys(name for row in times.values() for name in row):
            by_program = {program: row[name] for program, row in times.items() if name in row}
            lines[name] = _cells(by_program, list(times))
        _print_table(f"Passes of {compiler} (ns an IR instruction)", list(times), lines)


def _print_binary(floe: Path, work: Path) -> None:
    run(["strip", floe, "-o", work / "stripped"])
    needed = re.findall(r"NEEDED\s+(\S+)", run(["objdump", "-p", floe]))
    print(f"\nThe stripped command has {(work / 'stripped').stat().st_size:,} bytes, "
          f"and needs {', '.join(needed)}.")


def _print_growth(arguments: argparse.Namespace) -> None:
    for level in toolchain.LEVELS:
        floe = options.floe(arguments, arguments.target, level, "--threads=1")
        rows = {shape.name: growth.factors(shape, floe, arguments.rounds)
                for shape in arguments.growth or SHAPES.values()}
        _print_table(f"Floe -O{level}: how many times each grows, and the larger module's cost",
                     list(next(iter(rows.values()))),
                     {name: [f"{cell:.1f}" for cell in row.values()] for name, row in rows.items()})


def _print_kernels(floe: Floe) -> None:
    with scratch_folder() as work:
        traces = kernels.trace_builds(floe, work)
        for skips, manner in ((False, "stand-ins for"), (True, "none of")):
            rows = {kernel: {build: kernels.cycles(trace, work, skips)
                             for build, trace in builds.items()}
                    for kernel, builds in traces.items()}
            _print_comparison(f"Cycles of a Cortex-R52, with {manner} the instructions that "
                              "llvm-mca has no figures for", rows, as_speedup=False)


def _sandbox_times(bench: Bench, program: Program) -> dict[str, Row]:
    """Without arguments a driver only prints its usage, which leaves the time to compile it."""
    bitcode = guests.bitcode(program, bench.target)
    starts = {name: bench.floe.run_command(*flags, bitcode) for name, flags in _JIT_MODES.items()}
    runs = {name: [*start, *guests.arguments(program, bench.scale)]
            for name, start in starts.items()}
    for name, command in runs.items():
        if run(command) != program.expected_output(bench.target, bench.scale):
            raise Failure(f"{program.name} prints the wrong output under the {name}")
    compiling = measure.least_of(3 * bench.rounds,
                                 partial(measure.cpu_milliseconds, execute=attempt), starts)
    whole = measure.least_of(bench.rounds, measure.cpu_milliseconds, runs)
    return {"Compiling": compiling,
            "Running": {name: whole[name] - compiling[name] for name in whole}}


def _print_sandbox(bench: Bench) -> None:
    times = {name: _sandbox_times(bench, program) for name, program in guests.GUESTS.items()}
    columns = [*_JIT_MODES, "ratio"]
    for phase in ("Compiling", "Running"):
        rows = {name: phases[phase] for name, phases in times.items()}
        rows["geomean"] = {mode: geometric_mean(row[mode] for row in rows.values())
                           for mode in _JIT_MODES}
        _print_table(f"{phase} (ms of CPU time)", columns,
                     {name: _cells({**row, "ratio": row["sandbox"] / row["JIT"]}, columns, digits=2)
                      for name, row in rows.items()})
    if not bench.target.runner:
        guest = toolchain.compile_c(ROOT / "tools/sandbox_costs/guest.c", bench.target, ["-O2"])
        print("\n" + run(["bazel", "run", "//tools/sandbox_costs", guest], cwd=ROOT), end="")


_COMPARISONS: dict[str, tuple[str, Callable[[Bench, Subject], Row]]] = {
    "compile": ("Compiling ({cost})", Bench.compile_cost),
    "memory": ("Peak memory while compiling (MiB)", Bench.peak_memory),
    "size": ("Code (KiB of .text)", Bench.code_size),
    "run": ("Running ({cost}{emulated})", Bench.run_cost),
}
_MEASURES = (*_COMPARISONS, "passes", "binary")


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/bench", description=__doc__)
    add_programs_argument(parser)
    for flag, names in (("--measures", _MEASURES), ("--compilers", _COMPILERS)):
        parser.add_argument(flag, type=options.keys_of(names), default=names, metavar="A,B",
                            help=f"{', '.join(names)} (default: all)")
    parser.add_argument("--jit", action="store_true",
                        help="measure the host's JIT instead, beside LLVM's LLJIT and lli")
    parser.add_argument("--instructions", action="store_true",
                        help="count instructions instead of time, with perf or else valgrind")
    parser.add_argument("--kernels", action="store_true",
                        help="instead, count llvm-mca's Cortex-R52 cycles over the numeric kernels")
    parser.add_argument("--growth", nargs="*", type=options.entry_of(SHAPES), metavar="SHAPE",
                        help=f"instead, grow extreme modules tenfold: {', '.join(SHAPES)}")
    parser.add_argument("--sandbox", action="store_true",
                        help="instead, compare the sandbox with the plain JIT")
    parser.add_argument("--rounds", type=options.positive, default=5, help="default: 5")
    parser.add_argument("--scale", type=options.positive,
                        help="the workloads' size (default: the target's own)")
    options.add_target(parser)
    options.add_floe(parser)
    return parser.parse_intermixed_args()


def main() -> int:
    arguments = _parse_arguments()
    if arguments.kernels:
        _print_kernels(options.floe(arguments, kernels.TARGET, 2))
        return 0
    toolchain.prepare(arguments.target)
    if arguments.growth is not None:
        _print_growth(arguments)
        return 0
    if arguments.jit:
        jit_bench.report(options.floe(arguments, X86_64, 2), arguments.rounds)
        return 0
    bench = Bench(arguments, options.floe(arguments, arguments.target, 2, "--threads=1"))
    if arguments.sandbox:
        _print_sandbox(bench)
        return 0
    cost = "millions of instructions" if bench.counting else "ms of CPU time"
    emulated = f", emulated by {bench.target.runner[0]}" if bench.target.runner else ""
    with scratch_folder() as work:
        subjects = [bench.prepare(program, work) for program in arguments.programs]
        for name in arguments.measures:
            if name == "passes":
                _print_passes(bench, subjects)
            elif name == "binary":
                _print_binary(bench.floe.path, work)
            else:
                title, figures = _COMPARISONS[name]
                rows = {subject.program.name: figures(bench, subject) for subject in subjects}
                _print_comparison(title.format(cost=cost, emulated=emulated), rows,
                                  as_speedup=name == "compile")
    return 0


if __name__ == "__main__":
    exit_with(main)
