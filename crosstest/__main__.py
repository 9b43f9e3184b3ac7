"""Compiles tests with Floe, runs them, and compares the results with llc's."""

import argparse
from collections.abc import Callable, Iterable
from functools import partial

from crosstest.runner.jobs import Job, run_jobs
from crosstest.runner.record import Record
from crosstest.runner.suite import Test, for_back_end
from crosstest.suites import (applications, command, conformance, harness, in_process, libraries,
                              limits, orders, producers, random_ir, schedules, self_hosting,
                              unoptimized, whole_programs)
from crosstest.suites.abi import signatures, vectors
from crosstest.suites.debug import sessions as debug_sessions, tools as debug_tools
from crosstest.suites.debug import values as debug_values
from crosstest.suites.ops import suite as ops
from crosstest.suites.requests import suite as requests
from crosstest.suites.sandbox import suite as sandbox
from crosstest.suites.strict import suite as strict
from crosstest.suites.tracing import suite as tracing
from devkit.compilers import options, toolchain
from devkit.compilers.targets import Target
from devkit.system.process import Failure, exit_with

SUITES: dict[str, Callable[[Target], Iterable[Test]]] = {
    "cases": whole_programs.cases,
    "ops": ops.tests,
    "strict": strict.tests,
    "abi": lambda target: [*signatures.tests(target), *vectors.tests(target)],
    "requests": requests.tests,
    "tracing": tracing.tests,
    "programs": whole_programs.programs,
    "libraries": libraries.tests,
    "asm": whole_programs.assembly,
    "gc-sections": whole_programs.collected,
    "debug": lambda target: [*debug_sessions.tests(target), *debug_tools.tests(target),
                             *debug_values.tests(target)],
    "applications": applications.tests,
    "producers": producers.tests,
    "torture": conformance.torture,
    "csmith": conformance.csmith,
    "random": random_ir.tests,
    "unoptimized": unoptimized.tests,
    "self-hosting": self_hosting.tests,
    "orders": orders.tests,
    "schedules": schedules.tests,
    "command": command.tests,
    "limits": limits.tests,
    "run": in_process.tests,
    "sandbox": sandbox.tests,
    "harness": harness.tests,
}
_BACK_END_SUITES = ("cases", "ops", "strict", "abi", "asm", "torture", "csmith", "random", "orders",
                    "schedules", "limits", "harness")


def _tests(suite: str, target: Target) -> Iterable[Test]:
    tests = SUITES[suite](target)
    return for_back_end(tests) if suite in _BACK_END_SUITES else tests


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="crosstest/run", description=__doc__)
    parser.add_argument("suites", nargs="*", type=options.key_of(SUITES), metavar="SUITE",
                        help=f"{', '.join(SUITES)} (default: all)")
    parser.add_argument("--filter", type=options.pattern, default="", metavar="REGEX",
                        help="run only the tests with a match in their name")
    parser.add_argument("--all", action="store_true",
                        help="run the whole of each long suite, not a seeded share")
    parser.add_argument("-O", dest="levels", type=int, choices=toolchain.ALL_LEVELS,
                        action="append", help="Floe's level (default: all that a test has)")
    options.add_target(parser)
    options.add_floe(parser)
    parser.add_argument("-j", "--jobs", type=options.positive, help="default: one for each core")
    parser.add_argument("--list", action="store_true", help="print the tests' names and stop")
    parser.add_argument("--keep", action="store_true", help="keep each test's temporary files")
    parser.add_argument("--afresh", action="store_true",
                        help="run even the tests that have passed before, as --keep does too")
    return parser.parse_intermixed_args()


def main() -> int:
    arguments = parse_arguments()
    target = arguments.target
    selected = [(name, test, level)
                for suite in arguments.suites or SUITES
                for test in _tests(suite, target) if arguments.all or not test.is_long
                for level in test.levels if not arguments.levels or level in arguments.levels
                if arguments.filter.search(name := f"{suite}/{test.name}/O{level}")]
    if not selected:
        raise Failure("no test's name matches the filter")
    if arguments.list:
        print("\n".join(name for name, _, _ in selected))
        return 0

    toolchain.prepare(target)
    jobs = [Job(name, test, options.floe(arguments, target, level, "--verify"))
            for name, test, level in selected]
    return run_jobs(jobs, partial(print, flush=True), arguments.keep, arguments.jobs,
                    Record(jobs[0].floe), arguments.afresh or arguments.keep).finish()


if __name__ == "__main__":
    exit_with(main)
