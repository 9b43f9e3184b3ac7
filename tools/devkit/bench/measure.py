"""What a command costs: CPU time, instructions or memory."""

import re
import resource
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from devkit.system import packages
from devkit.system.cache import scratch_folder
from devkit.system.process import Command, Failure, run, show

Meter = Callable[[Command], float]


def cpu_milliseconds(command: Command, execute: Callable[[Command], object] = run) -> float:
    """User and system time of the whole process. No other child may end meanwhile."""
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = spent()
    execute(command)
    return (spent() - before) * 1000


def wall_milliseconds(command: Command) -> float:
    start = time.perf_counter()
    run(command)
    return (time.perf_counter() - start) * 1000


def _number_in_report(prefix: Callable[[Path], Command], command: Command, pattern: str) -> int:
    """Runs the command under a tool that writes a report, and finds a number there."""
    with scratch_folder() as work:
        report = work / "report"
        run([*prefix(report), *command])
        match = re.search(pattern, report.read_text(), re.MULTILINE)
    if match is None:
        raise Failure(f"no measurement for {show(command)}")
    return int(match[1])


def _by_perf(command: Command) -> int:
    return _number_in_report(
        lambda report: ["perf", "stat", "-x,", "-e", "instructions:u", "-o", report, "--"],
        command, r"^(\d+),,instructions")


def _by_valgrind(command: Command) -> int:
    return _number_in_report(
        lambda report: ["valgrind", "-q", "--tool=cachegrind", "--cache-sim=no",
                        f"--cachegrind-out-file={report}"], command, r"^summary: (\d+)")


@cache
def _instruction_counter() -> Callable[[Command], int]:
    """Many virtual machines hide the hardware's counters from perf."""
    try:
        _by_perf(["true"])
        return _by_perf
    except Failure:
        packages.require("valgrind")
        return _by_valgrind


def million_instructions(command: Command) -> float:
    return _instruction_counter()(command) / 1e6


def peak_mebibytes(command: Command) -> float:
    # A child's own ru_maxrss starts from its parent's, and Python is larger than Floe.
    packages.require("time")
    return _number_in_report(lambda report: ["time", "-f", "%M", "-o", report], command,
                             r"^(\d+)$") / 1024


@dataclass(frozen=True)
class Cost:
    milliseconds: float
    mebibytes: float


def cost(command: Command) -> Cost:
    """Both from one run. The time includes a millisecond or so of measuring the memory."""
    peaks: list[float] = []
    packages.require("time")
    return Cost(cpu_milliseconds(command, lambda same: peaks.append(peak_mebibytes(same))), *peaks)


def least_of(rounds: int, meter: Meter, commands: Mapping[str, Command]) -> dict[str, float]:
    """Runs the commands in turn, so that a busy spell hits them all, and keeps each one's best."""
    samples = [{name: meter(command) for name, command in commands.items()} for _ in range(rounds)]
    return {name: min(sample[name] for sample in samples) for name in commands}
