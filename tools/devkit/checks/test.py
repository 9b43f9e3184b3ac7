"""Installs what is missing, builds Floe once, and runs the unit tests and a share of the
cross-tests on each target."""

import argparse
import json
import os
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse
from xml.etree import ElementTree

from devkit.builds import arm32, precompiled, sanitizers
from devkit.checks.tally import Tally
from devkit.system import packages
from devkit.system.cache import scratch_folder
from devkit.system.paths import ROOT
from devkit.system.process import Command, exit_with

# The cross-tests for each target, as a pattern. These are chosen by what they cost with an empty
# cache, and need no build for an ARM32 host. SQLite's and Duktape's references take longest.
_CROSS_TESTS = {
    "x86_64": "^(cases|strict|abi|requests|gc-sections|torture|random|schedules|command|limits"
              "|unoptimized/(cases|producers/calls|random|generated/.*/1/|sandbox)"
              "|unoptimized/.*/(lua|bzip2|stencil)"
              "|tracing|debug/(gdb/structs|addr2line|strip|values/0/|same-code)"
              "|(programs|asm)/(lua|bzip2)|orders/.*[.]|run/(command|lua|[^/]*[.](ll|cc?/clang-O2))"
              "|sandbox/(programs|audit|command|library|cases)"
              "|ops/(abi|aggregate|bulk|environment|recent|x86)"
              "|ops/.*/(i1|i8|i24|i32|i64|i128|f32|f64|ptr|v16i8|v4i32|v4f32|v8i32[+]avx2)/)",
    "arm32": "^(cases|abi|requests/.*/obj|random|programs/(lua|bzip2)|strict/f"
             "|tracing/.*/obj|unoptimized/cases"
             "|ops/(abi|aggregate|bulk|environment)|ops/.*/(i32|i64|f64)/)",
    "arm32-neon": "^(abi/vectors|schedules/.*/kernels|random|programs/bzip2|ops/neon"
                  "|unoptimized/generated/vectors/1/"
                  "|ops/.*/(v16i8|v4i32|v4f32)/)",
}
# Under --full. The emulated targets leave out the operations that only the shared legaliser sees,
# and the references that take longest to build.
_FULL_CROSS_TESTS = {
    "x86_64": "",
    "arm32": "^(cases|abi|requests|orders|schedules|random|asm/[^/]*[.]|asm/lua|programs"
             "|unoptimized/(cases|random|programs|generated/.*/1/|(lazy|sandbox)/bzip2)"
             "|tracing|debug/(gdb/structs|addr2line|verify|values|same-code)"
             "|run/(command|bzip2/lazy|[^/]*[.](ll/eager|cc?/clang-O2/lazy))"
             "|sandbox/(command|audit/removed|programs/bzip2|library/runtime).*/O2"
             "|strict/f|ops/recent/(masks|halves)"
             "|ops/(abi|aggregate|bulk|environment|select-phi/v[48]f)"
             "|ops/.*/(i1|i8|i16|i32|i64|f32|f64|ptr)/)",
    "arm32-neon": "^(abi|schedules|random|unoptimized/cases/vectors|cases/asm_templates"
                  "|unoptimized/generated/(vectors|idioms|counters)|(asm|programs)/bzip2"
                  "|sandbox/audit/bzip2/O2|strict/(v4)?f32"
                  "|ops/(abi|bulk|neon|divide/i32|float-saturate/v3f16)"
                  "|ops/.*/(v16i8|v4i16|v4i32|v2i64|v4f32|v2f64)/)",
}
_SANITIZED_TESTS = {
    "address": ("//tests/...",),
    "thread": ("//tests/pipeline/...", "//tests/jit/...", "//tests/sandbox/..."),
}


def _reported_cases(result: dict[str, Any]) -> Iterator[bool]:
    """Whether each case that one test binary ran has passed."""
    for output in result.get("testActionOutput", []):
        if output["name"] == "test.xml":
            report = ElementTree.parse(Path(unquote(urlparse(output["uri"]).path)))
            for case in report.iter("testcase"):
                if case.get("status") != "notrun" and case.find("skipped") is None:
                    yield case.find("failure") is None and case.find("error") is None


def _count_as_failure_if_unseen(status: int, tally: Tally, failed_before: int) -> None:
    """A build error or a crash fails no case, and yet must not look like success."""
    if status != 0 and tally.failed == failed_before:
        tally.count(False)


def run_bazel_tests(command: Command, tally: Tally) -> None:
    failed_before = tally.failed
    with scratch_folder() as work:
        events = work / "events.json"
        events.touch()
        status = subprocess.run([*command, "--keep_going", f"--build_event_json_file={events}"],
                                cwd=ROOT).returncode
        for event in map(json.loads, events.read_text().splitlines()):
            for passed in _reported_cases(event.get("testResult", {})):
                tally.count(passed)
    _count_as_failure_if_unseen(status, tally, failed_before)


def run_counted(command: Command, tally: Tally) -> None:
    """Runs a command that ends with a tally's report, and shows the rest of its output."""
    failed_before = tally.failed
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        for line in child.stdout or ():
            if not tally.absorb(line):
                print(line, end="", flush=True)
    _count_as_failure_if_unseen(child.returncode, tally, failed_before)


def _run_cross_tests(shares: Mapping[str, str], tally: Tally, *flags: str | Path) -> None:
    for target, names in shares.items():
        run_counted([ROOT / "crosstest/run", "--afresh", "--target", target, "--filter", names,
                     *flags], tally)


def _run_other_builds(tally: Tally) -> None:
    # These run the code that they compile, so they need a build for each host.
    run_bazel_tests(arm32.quick_bazel("test", "--test_tag_filters=host", "--build_tests_only",
                                      "//tests/..."), tally)
    for sanitizer, targets in _SANITIZED_TESTS.items():
        run_bazel_tests(sanitizers.bazel(sanitizer, "test", *targets), tally)
    run_counted([ROOT / "tools/test-package"], tally)


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/test", description=__doc__)
    parser.add_argument("--full", action="store_true",
                        help="also test an ARM32 host, the sanitized builds and the package, "
                             "and run a larger share of the cross-tests")
    parser.add_argument("--lint", action="store_true",
                        help="run tools/lint too, and count its failure as one failed test")
    arguments = parser.parse_args()
    packages.require(*packages.BUILD, *packages.UNIT_TESTS)
    tally = Tally()
    # Only the tests take precompiled headers, so Floe's objects are those of any `bazel build`.
    headers = precompiled.for_tests(os.environ.get("CC", "gcc"), "-O0", "-DNDEBUG")
    run_bazel_tests(["bazel", "test", *headers, "//..."], tally)
    if arguments.full:
        _run_other_builds(tally)
        _run_cross_tests(_FULL_CROSS_TESTS, tally, "--arm32-floe", arm32.build_floe(quick=True))
    else:
        _run_cross_tests(_CROSS_TESTS, tally)
    if arguments.lint:
        run_counted([ROOT / "tools/lint"], tally)
    return tally.finish()


if __name__ == "__main__":
    exit_with(main)
