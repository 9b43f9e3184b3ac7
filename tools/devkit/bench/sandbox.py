"""Measures the sandbox beside the plain JIT."""

from functools import partial

from devkit.bench import measure
from devkit.bench.tables import Row, print_comparison
from devkit.compilers import toolchain
from devkit.compilers.toolchain import Floe
from devkit.programs import guests
from devkit.programs.catalog import Program
from devkit.system.paths import ROOT
from devkit.system.process import Failure, attempt, run

_MODES = {"JIT": (), "sandbox": ("--sandbox", "--timeout-ms=3600000")}


def _times(program: Program, floe: Floe, scale: int, rounds: int) -> dict[str, Row]:
    """Without arguments a driver only prints its usage, which leaves the time to compile it."""
    bitcode = guests.bitcode(program, floe.target)
    starts = {name: floe.run_command(*flags, bitcode) for name, flags in _MODES.items()}
    runs = {name: [*start, *guests.arguments(program, scale)] for name, start in starts.items()}
    for name, command in runs.items():
        if run(command) != program.expected_output(floe.target, scale):
            raise Failure(f"{program.name} prints the wrong output under the {name}")
    compiling = measure.least_of(3 * rounds, partial(measure.cpu_milliseconds, execute=attempt),
                                 starts)
    whole = measure.least_of(rounds, measure.cpu_milliseconds, runs)
    return {"Compiling": compiling,
            "Running": {name: whole[name] - compiling[name] for name in whole}}


def report(floe: Floe, scale: int, rounds: int) -> None:
    times = {name: _times(program, floe, scale, rounds) for name, program in guests.GUESTS.items()}
    for phase in ("Compiling", "Running"):
        print_comparison(f"{phase} (ms of CPU time)",
                         {name: phases[phase] for name, phases in times.items()}, "JIT")
    if not floe.target.runner:
        guest = toolchain.compile_c(ROOT / "tools/sandbox_costs/guest.c", floe.target, ["-O2"])
        print("\n" + run(["bazel", "run", "//tools/sandbox_costs", guest], cwd=ROOT), end="")
