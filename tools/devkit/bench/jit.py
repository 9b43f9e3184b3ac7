"""Measures the JIT beside LLVM's."""

import json
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from devkit.bench import measure
from devkit.bench.tables import Row, print_comparison
from devkit.compilers import toolchain
from devkit.compilers.targets import X86_64
from devkit.compilers.toolchain import Floe
from devkit.programs.catalog import PROGRAMS
from devkit.system import packages
from devkit.system.cache import scratch_folder
from devkit.system.paths import ROOT
from devkit.system.process import Command, Failure, run, show

_LLI = "lli-19"
_FOLDER = "tools/jit_benchmark"
_FUNCTIONS = ("Query", "Norm", "Dynamic", "Shade")


def _print_times(title: str, times: Mapping[str, float], baseline: str) -> None:
    print(f"\n{title}")
    for name, time in times.items():
        print(f"{name:24}{time:12.1f}{times[baseline] / time:10.1f} times as fast as {baseline}",
              flush=True)


def _built(name: str) -> Path:
    packages.require("llvm-19-runtime", "libbenchmark-dev")
    return toolchain.bazel_build(f"//{_FOLDER}:{name}") / _FOLDER / name


def _results(program: Path, *flags: str) -> list[dict[str, Any]]:
    report = run([program, "--benchmark_format=json", *flags])
    results: list[dict[str, Any]] = json.loads(report)["benchmarks"]
    for result in results:
        if result.get("error_occurred"):
            raise Failure(f"{result['name']}: {result['error_message']}")
    return results


def _small_function(program: Path, rounds: int) -> None:
    times: dict[str, float] = {}
    churn, *others = _results(program, "--benchmark_filter=-^Many",
                              f"--benchmark_repetitions={rounds}")
    for result in others:
        if result["run_type"] == "iteration":
            microseconds = result["cpu_time"] / 1000
            times[result["name"]] = min(microseconds, times.get(result["name"], microseconds))
    _print_times("A function of 20 instructions, from builder to result (µs of CPU time)", times,
                 "Lljit")
    print(f"\nAdding and removing it {churn['iterations']:,} times takes "
          f"{churn['cpu_time'] / 1000:.1f} µs each, and after the first 100 the resident size "
          f"grows by {churn['growth_KiB']:.0f} KiB.")


def _scale(program: Path, rounds: int) -> None:
    """Each run has a process of its own, so that its usual throw owes nothing to any JIT."""
    columns = {"usual_throw": "usual throw", "throw": "throw", "usual_first_throw": "usual first",
               "first_throw": "first after", "removal": "removing one"}
    print("\nThe host's own throws, before and after compiling, and removal (µs of CPU time)")
    print(f"{'':24}" + "".join(f"{title:>14}" for title in columns.values()))
    for kind, name in ("modules", "ManyModules"), ("lazy functions", "ManyLazyFunctions"):
        for count in 10_000, 100_000:
            results = [_results(program, f"--benchmark_filter=^{name}/{count}/")[0]
                       for _ in range(rounds)]
            least = (min(result[column] for result in results) for column in columns)
            print(f"{count:7,} {kind:16}" + "".join(f"{time:14.2f}" for time in least), flush=True)


def _ask(command: Command) -> None:
    if (answer := run(command)) != "1\n":
        raise Failure(f"{show(command)} answers {answer!r}")


def _first_answer(floe: Floe, rounds: int) -> None:
    with scratch_folder() as work:
        (work / "query.sql").write_text("select 1;\n")
        program: Command = [PROGRAMS["sqlite"].bitcode(floe.target), "1", work / "query.sql"]
        commands: dict[str, Command] = {
            "floe run --lazy": [floe.path, "run", "--lazy", *floe.flags, *program],
            "floe run": [floe.path, "run", *floe.flags, *program],
            "lli -jit-kind=orc-lazy": [_LLI, "-jit-kind=orc-lazy", *program],
            "lli": [_LLI, *program],
        }
        times = measure.least_of(rounds, partial(measure.cpu_milliseconds, execute=_ask), commands)
    _print_times("SQLite answering 'select 1' (ms of the whole process's CPU time)", times, "lli")


def report(floe: Floe, rounds: int) -> None:
    program = _built("jit_benchmark")
    _small_function(program, rounds)
    _scale(program, rounds)
    _first_answer(floe, rounds)


def report_optimizer(rounds: int) -> None:
    def bitcode(name: str) -> Path:
        # The builder's code is for the host's own processor, so the others' is too.
        flags = [*toolchain.UNOPTIMIZED, "-march=native", f"-DFUNCTION={name}"]
        return toolchain.compile_c(ROOT / _FOLDER / "functions.c", X86_64, flags)

    times: dict[str, dict[str, Row]] = {"compile": {}, "run": {}}
    answers: dict[str, str] = {}
    for result in _results(_built("optimizer_benchmark"), f"--benchmark_repetitions={rounds}",
                           "--benchmark_min_time=0.1",
                           *(f"{name}={bitcode(name)}" for name in _FUNCTIONS)):
        if result["run_type"] == "iteration":
            phase, name, column = result["name"].split("/")
            row, microseconds = times[phase].setdefault(name, {}), result["cpu_time"] / 1000
            row[column] = min(microseconds, row.get(column, microseconds))
            if phase == "run" and answers.setdefault(name, result["label"]) != result["label"]:
                raise Failure(f"{name} gives {result['label']} from {column}, not {answers[name]}")
    print_comparison("An unoptimised function, from module to address (µs of CPU time)",
                     times["compile"], "ORC", as_speedup=True)
    print_comparison("Calling it on 12,000 words (µs of CPU time)", times["run"], "ORC")
