"""Measures Floe on real programs, beside llc, and beside tpde-llc where that is on PATH."""

import math
import re
import shutil
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from devkit.bench import measure
from devkit.bench.tables import Row, print_comparison, print_table
from devkit.compilers import toolchain
from devkit.compilers.toolchain import Floe
from devkit.package import sizes
from devkit.programs.catalog import DRIVERS, Program
from devkit.system import packages
from devkit.system.process import Command, Failure, attempt, note, run

BASELINE = "llc-O2"
_TPDE = "tpde-llc"
COMPILERS = ("floe-O2", "floe-O0", BASELINE, "llc-O0", _TPDE)
# From bitcode that LLVM has not optimised.
WHOLE_BASELINE = "clang-O2"
WHOLE_COMPILERS = ("floe-O2", WHOLE_BASELINE)
# A process that takes a millisecond needs many more tries to show its best.
_START_UP_ROUNDS = 7
_SHORT_MILLISECONDS = 1000


@dataclass
class Subject:
    """A program, with a command to compile it for each compiler that accepts it."""
    program: Program
    bitcode: Path
    commands: dict[str, Command] = field(default_factory=dict)

    @cached_property
    def first_round(self) -> dict[str, measure.Cost]:
        """LLVM takes most of the benchmark's time, so one run gives both figures and the object."""
        return {name: measure.cost(command) for name, command in self.commands.items()}


@dataclass(frozen=True)
class Contest:
    floe: Floe
    compilers: Sequence[str]
    scale: int
    rounds: int
    short_rounds: int  # For what takes under a second, and so varies more.
    meter: measure.Meter
    unit: str  # The meter's.
    work: Path

    @property
    def optimized(self) -> bool:
        return WHOLE_BASELINE not in self.compilers

    def _command(self, compiler: str, bitcode: Path, output: Path, llvm: int) -> Command | None:
        if compiler.startswith("floe"):
            return replace(self.floe, level=int(compiler[-1])).command(bitcode, output)
        if compiler == WHOLE_BASELINE:
            packages.require(f"clang-{llvm}")
            return [*toolchain.clang_command(self.floe.target, 2, llvm), bitcode, "-o", output]
        if compiler.startswith("llc"):
            packages.require(f"llvm-{llvm}")
            return toolchain.llc_command(bitcode, output, self.floe.target, int(compiler[-1]), llvm)
        if self.floe.target.runner or not shutil.which(_TPDE):
            return None
        command: Command = [_TPDE, bitcode, "-o", output]
        if attempt(command).returncode == 0:
            return command
        note(f"{_TPDE} refuses {bitcode.stem}")
        return None

    def _output(self, program: Program, compiler: str) -> Path:
        return self.work / f"{program.name}.{compiler}.o"

    def prepare(self, program: Program) -> Subject:
        subject = Subject(program, program.bitcode(self.floe.target, self.optimized))
        for name in self.compilers:
            output = self._output(program, name)
            if command := self._command(name, subject.bitcode, output, program.llvm):
                subject.commands[name] = command
        return subject

    def _object(self, subject: Subject, compiler: str) -> Path:
        """What an earlier measure has left, or else LLVM's from the cache."""
        output, llvm = self._output(subject.program, compiler), subject.program.llvm
        if output.exists():
            return output
        if compiler == WHOLE_BASELINE:
            return toolchain.clang_object(subject.bitcode, self.floe.target, 2, llvm)
        if compiler.startswith("llc"):
            return toolchain.llc_object(subject.bitcode, self.floe.target, int(compiler[-1]), llvm)
        run(subject.commands[compiler])
        return output

    def compile_cost(self, subject: Subject) -> Row:
        if self.meter is not measure.cpu_milliseconds:
            return measure.least_of(self.rounds, self.meter, subject.commands)
        least = {name: cost.milliseconds for name, cost in subject.first_round.items()}
        for done in range(1, self.short_rounds):
            for name, command in subject.commands.items():
                if done < self.rounds or least[name] < _SHORT_MILLISECONDS:
                    least[name] = min(least[name], self.meter(command))
        return least

    def peak_memory(self, subject: Subject) -> Row:
        return {name: cost.mebibytes for name, cost in subject.first_round.items()}

    def code_size(self, subject: Subject) -> Row:
        def text_bytes(code: Path) -> int:
            return sum(map(int, re.findall(r"(?m)^\.text\S*\s+(\d+)", run(["size", "-A", code]))))

        return {name: text_bytes(self._object(subject, name)) / 1024 for name in subject.commands}

    def run_cost(self, subject: Subject) -> Row:
        program, target = subject.program, self.floe.target
        scale = self.scale * program.bench_factor
        expected = program.expected_output(target, scale)
        commands = {}
        for name in subject.commands:
            executable = toolchain.link([self._object(subject, name), *program.libraries(target)],
                                        target, self.work / f"{program.name}.{name}")
            commands[name] = program.command(executable, target, scale)
            if run(commands[name], timeout=toolchain.TIMEOUT_SECONDS) != expected:
                raise Failure(f"{program.name} prints the wrong output when {name} compiles it")
        return measure.least_of(self.short_rounds, self.meter, commands)

    def compare(self, name: str, subjects: Sequence[Subject]) -> dict[str, Row]:
        """Prints one of COMPARISONS, and returns its figures."""
        title, figures = COMPARISONS[name]
        runner = self.floe.target.runner
        title = title.format(unit=self.unit, emulated=f", under {runner[0]}" if runner else "")
        rows = {subject.program.name: figures(self, subject) for subject in subjects}
        baseline = BASELINE if self.optimized else WHOLE_BASELINE
        print_comparison(title, rows, baseline, as_speedup=name == "compile")
        return rows

    def print_passes(self, subjects: Sequence[Subject]) -> None:
        """Reads the lines `NAME MILLISECONDS NS_PER_INSTRUCTION` that follow a report's header."""
        for compiler in (name for name in self.compilers if name.startswith("floe")):
            rows: dict[str, Row] = {}
            for subject in [*subjects] * self.rounds:
                report = attempt([*subject.commands[compiler], "--time-passes"]).stderr
                totals: Row = defaultdict(float)  # Some passes run more than once.
                for line in report.splitlines()[1:]:
                    name, _, nanoseconds = line.split()[:3]
                    totals[name] += float(nanoseconds)
                for name, total in totals.items():
                    row, column = rows.setdefault(name, {}), subject.program.name
                    row[column] = min(total, row.get(column, math.inf))
            print_table(f"Passes of {compiler} (ns an IR instruction)", rows)

    def print_threads(self, subjects: Sequence[Subject]) -> None:
        rows = {subject.program.name: measure.least_of(
                    self.short_rounds, measure.wall_milliseconds,
                    {label: [*subject.commands["floe-O2"], f"--threads={count}"]
                     for count, label in enumerate(("one thread", "two threads"), 1)})
                for subject in subjects if "floe-O2" in subject.commands}
        if rows:
            print_comparison("Compiling by floe-O2 (ms of wall time)", rows, "one thread",
                             as_speedup=True)

    def print_start_up(self, _: Sequence[Subject]) -> None:
        bitcode = toolchain.compile_c(DRIVERS / "one_function.c", self.floe.target, ["-O2"])
        commands = {name: command for name in self.compilers
                    if (command := self._command(name, bitcode, self.work / "one.o",
                                                 toolchain.LLVM))}
        costs = measure.least_of(_START_UP_ROUNDS * self.short_rounds, self.meter, commands)
        print_table(f"Compiling a module of one function ({self.unit})", {"": costs}, digits=2)

    def print_binary(self, _: Sequence[Subject]) -> None:
        command = self.floe.path
        needed = re.findall(r"NEEDED\s+(\S+)", run(["objdump", "-p", command]))
        print(f"\nThe stripped command has {sizes.stripped(command, self.work):,} bytes, of at "
              f"most {sizes.COMMAND_LIMIT:,}, and needs {', '.join(needed)}.")
        if (size := sizes.of_readme_program(command, self.work)) is None:
            print("The README's program is left out, since --floe names no library.")
        else:
            print(f"The README's program, linked with libfloe.a and stripped, has {size:,} bytes, "
                  f"of at most {sizes.PROGRAM_LIMIT:,}.")


COMPARISONS: dict[str, tuple[str, Callable[[Contest, Subject], Row]]] = {
    "compile": ("Compiling ({unit})", Contest.compile_cost),
    "memory": ("Peak memory while compiling (MiB)", Contest.peak_memory),
    "size": ("Code (KiB of .text)", Contest.code_size),
    "run": ("Running ({unit}{emulated})", Contest.run_cost),
}
REPORTS: dict[str, Callable[[Contest, Sequence[Subject]], None]] = {
    "passes": Contest.print_passes,
    "threads": Contest.print_threads,
    "start-up": Contest.print_start_up,
    "binary": Contest.print_binary,
}
