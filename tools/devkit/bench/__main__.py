"""Measures Floe side by side with llc, and with tpde-llc where that is on PATH.

Every figure is for the whole process, on one thread. Times are the least CPU time of several
rounds, in which the compilers take turns.
"""

import argparse
import shlex
from dataclasses import replace
from pathlib import Path

from devkit.bench import chart, debug, growth, jit, kernels, measure, peers, sandbox, tables
from devkit.bench.optimizer_shapes import OPTIMIZER_SHAPES
from devkit.bench.shapes import SHAPES
from devkit.compilers import options, toolchain
from devkit.compilers.targets import X86_64
from devkit.compilers.toolchain import Floe
from devkit.programs.applications import APPLICATIONS
from devkit.programs.catalog import LIBRARIES, PROGRAMS, add_programs_argument
from devkit.programs.untuned import UNTUNED, WHOLE_UNTUNED
from devkit.system.cache import scratch_folder
from devkit.system.process import exit_with

_BENCHMARKS = PROGRAMS | LIBRARIES | {name: APPLICATIONS[name]
                                      for name in ("json", "eigen", "rust")}
_WHOLE_BENCHMARKS = _BENCHMARKS | {name: APPLICATIONS[name]
                                   for name in ("containers", "stencil", "glm", "iterators")}
_SHAPES = SHAPES | OPTIMIZER_SHAPES
_MEASURES = (*peers.COMPARISONS, *peers.REPORTS)


def _print_growth(arguments: argparse.Namespace) -> None:
    levels = () if arguments.unoptimized else toolchain.BACK_END_LEVELS
    for level in *levels, toolchain.OPTIMIZER_LEVEL:
        floe = options.floe(arguments, arguments.target, level, "--threads=1")
        tables.print_table(
            f"Floe -O{level}: how many times each grows, and the larger module's cost",
            {shape.name: growth.factors(shape, floe, arguments.rounds, arguments.instructions)
             for shape in arguments.growth or _SHAPES.values()})


def _print_kernels(floe: Floe) -> None:
    with scratch_folder() as work:
        traces = kernels.trace_builds(floe, work)
        for skips, manner in ((False, "stand-ins for"), (True, "none of")):
            rows = {kernel: {build: kernels.cycles(trace, work, skips)
                             for build, trace in builds.items()}
                    for kernel, builds in traces.items()}
            tables.print_comparison(f"Cycles of a Cortex-R52, with {manner} the instructions that "
                                    "llvm-mca has no figures for", rows, peers.BASELINE)


def _print_contest(arguments: argparse.Namespace, floe: Floe, scale: int) -> None:
    rounds, unit = (arguments.rounds, 3 * arguments.rounds), "ms of CPU time"
    meter: measure.Meter = measure.cpu_milliseconds
    if arguments.instructions:  # Counts repeat exactly.
        rounds, meter, unit = (1, 1), measure.million_instructions, "millions of instructions"
    with scratch_folder() as work:
        contest = peers.Contest(floe, arguments.compilers, scale, *rounds, meter, unit, work)
        subjects = [contest.prepare(replace(program, defines=(*program.defines, *arguments.cflags)))
                    for program in arguments.programs]
        figures = {}
        for name in arguments.measures:
            if name in peers.COMPARISONS:
                figures[name] = contest.compare(name, subjects)
            else:
                peers.REPORTS[name](contest, subjects)
    if arguments.chart:
        compiling, running = (tables.means(tables.whole_rows(figures[name]))
                              for name in ("compile", "run"))
        arguments.chart.write_text(chart.svg(compiling, running, peers.BASELINE))


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/bench", description=__doc__)
    add_programs_argument(parser, _WHOLE_BENCHMARKS | WHOLE_UNTUNED)
    for flag, names in (("--measures", _MEASURES), ("--compilers", peers.COMPILERS)):
        parser.add_argument(flag, type=options.keys_of(names), metavar="A,B",
                            help=f"{', '.join(names)} (default: all)")
    parser.add_argument("--cflags", type=shlex.split, default=[], metavar="FLAGS",
                        help="more flags for clang, as in --cflags=-march=x86-64-v3")
    parser.add_argument("--untuned", action="store_true",
                        help=f"take programs that Floe was not tuned on: {', '.join(UNTUNED)}")
    parser.add_argument("--unoptimized", action="store_true",
                        help="compare with clang -O2 instead, on bitcode as a front end leaves it; "
                             "with --jit or --growth, measure only the optimiser")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg",
                        help="draw compile time against run time, over the programs that all take")
    parser.add_argument("--instructions", action="store_true",
                        help="count instructions instead of time, with perf or else valgrind")
    parser.add_argument("--jit", action="store_true",
                        help="instead, measure the host's JIT beside LLVM's LLJIT and lli")
    parser.add_argument("--kernels", action="store_true",
                        help="instead, count llvm-mca's Cortex-R52 cycles over the numeric kernels")
    parser.add_argument("--growth", nargs="*", type=options.entry_of(_SHAPES), metavar="SHAPE",
                        help=f"instead, grow extreme modules tenfold: {', '.join(_SHAPES)}")
    parser.add_argument("--sandbox", action="store_true",
                        help="instead, compare the sandbox with the plain JIT")
    parser.add_argument("--debug", action="store_true",
                        help="instead, compile with -g, and compare the debug information")
    parser.add_argument("--rounds", type=options.positive, default=5, help="default: 5")
    parser.add_argument("--scale", type=options.positive,
                        help="the workloads' size (default: the target's own)")
    options.add_target(parser)
    options.add_floe(parser)
    arguments = parser.parse_intermixed_args()
    if arguments.unoptimized:
        if arguments.compilers:
            parser.error("--unoptimized chooses the compilers")
        arguments.compilers = peers.WHOLE_COMPILERS
        arguments.measures = arguments.measures or list(peers.COMPARISONS)
    tuned, untuned = ((_WHOLE_BENCHMARKS, WHOLE_UNTUNED) if arguments.unoptimized else
                      (_BENCHMARKS, UNTUNED))
    arguments.programs = arguments.programs or (untuned if arguments.untuned else tuned).values()
    arguments.compilers = arguments.compilers or peers.COMPILERS
    arguments.measures = arguments.measures or _MEASURES
    if arguments.chart and not ({"compile", "run"} <= {*arguments.measures}
                                and peers.BASELINE in arguments.compilers):
        parser.error(f"--chart needs the measures compile and run, and {peers.BASELINE}")
    return arguments


def main() -> int:
    arguments = _parse_arguments()
    target = arguments.target
    scale = arguments.scale or target.scale
    toolchain.prepare(target)
    if arguments.kernels:
        _print_kernels(options.floe(arguments, kernels.TARGET, 2))
    elif arguments.growth is not None:
        _print_growth(arguments)
    elif arguments.jit:
        if not arguments.unoptimized:
            jit.report(options.floe(arguments, X86_64, 2), arguments.rounds)
        jit.report_optimizer(arguments.rounds)
    elif arguments.debug:
        debug.report(list(arguments.programs), options.floe(arguments, target, 2), arguments.rounds)
    elif arguments.sandbox:
        sandbox.report(options.floe(arguments, target, 2, "--threads=1"), scale, arguments.rounds)
    else:
        _print_contest(arguments, options.floe(arguments, target, 2, "--threads=1"), scale)
    return 0


if __name__ == "__main__":
    exit_with(main)
