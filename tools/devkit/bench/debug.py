"""Measures compiling with debug information, and how much of it there is, beside llc."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from devkit.bench import measure
from devkit.bench.tables import Row, print_comparison
from devkit.compilers import toolchain
from devkit.compilers.toolchain import Floe
from devkit.programs.applications import with_debug_info
from devkit.programs.catalog import Program
from devkit.system import packages
from devkit.system.cache import scratch_folder
from devkit.system.process import run

_COVERED = "sum_all_variables(#bytes in parent scope covered by DW_AT_location)"
_IN_SCOPE = "sum_all_variables(#bytes in parent scope)"


def _statistics(code: Path) -> dict[str, float]:
    packages.require("llvm-22")
    return dict(json.loads(run(["llvm-dwarfdump-22", "--statistics", code])))


def coverage(code: Path) -> float:
    """A percentage, since the two compilers' code differs in size."""
    figures = _statistics(code)
    return 100 * figures[_COVERED] / figures[_IN_SCOPE]


def _contents(code: Path) -> dict[str, float]:
    figures = _statistics(code)
    return {"Bytes in scope where a variable has a location (%)": coverage(code),
            "Variables that have a location": figures["#source variables with location"],
            "Debug sections (KiB)": sum(size for name, size in figures.items()
                                        if name.startswith("#bytes in .debug")) / 1024}


def _figures(program: Program, floe: Floe, rounds: int) -> dict[str, Row]:
    bitcode = with_debug_info(program).bitcode(floe.target)
    with scratch_folder() as work:
        commands = {
            "llc": toolchain.llc_command(bitcode, work / "llc", floe.target, floe.level,
                                         program.llvm),
            "floe": [*floe.command(bitcode, work / "floe"), "--threads=1"]}
        times = measure.least_of(rounds, measure.cpu_milliseconds, commands)
        contents = {name: _contents(work / name) for name in commands}
    return {"Compiling (ms of CPU time)": times} | {
        title: {name: contents[name][title] for name in commands} for title in contents["llc"]}


def report(programs: Sequence[Program], floe: Floe, rounds: int) -> None:
    for level in 2, 0:
        figures = {program.name: _figures(program, replace(floe, level=level), rounds)
                   for program in programs}
        for title in figures[programs[0].name]:
            print_comparison(f"-g -O{level}: {title}",
                             {name: rows[title] for name, rows in figures.items()}, "llc",
                             as_speedup=title.startswith("Compiling"))
