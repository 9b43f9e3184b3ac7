"""Runs libFuzzer on Floe, under AddressSanitizer and UBSan, until it has a finding or time is up.

Each corpus is seeded from the tests, and kept in the cache for the next run. Other flags, such as
-fork=8, go to libFuzzer.
"""

import argparse
import os
import resource
import subprocess
from collections.abc import Sequence
from pathlib import Path

from crosstest.fuzz import seeds
from devkit.builds import sanitizers
from devkit.compilers import options
from devkit.system.paths import CACHE, ROOT
from devkit.system.process import Failure, exit_with, note

_TARGETS = {
    "bitcode": seeds.BITCODE,
    "optimizer": seeds.BITCODE,
    "sandbox": seeds.BITCODE,
    "jit": seeds.BITCODE,
    "text": seeds.TEXT,
    "assembly": seeds.ASSEMBLY,
}
# A slow run or a large allocation is a finding too.
_FLAGS = ("-timeout=20", "-malloc_limit_mb=64", "-rss_limit_mb=2048", "-len_control=0",
          "-entropic_scale_per_exec_time=1", f"-max_len={seeds.MAX_BYTES}")


def _build() -> Path:
    if subprocess.run(sanitizers.bazel("address", "build", "//tools/fuzzer"),
                      cwd=ROOT).returncode != 0:
        raise Failure("the fuzzer does not build")
    return ROOT / ".sanitized/bin/tools/fuzzer/fuzzer"


def _run(fuzzer: Path, target: str, arguments: Sequence[str | Path]) -> bool:
    environment = {"ASAN_SYMBOLIZER_PATH": "/usr/bin/llvm-symbolizer-19",
                   "UBSAN_OPTIONS": "print_stacktrace=1", **os.environ, "FLOE_FUZZ_TARGET": target}
    return subprocess.run([fuzzer, *_FLAGS, *arguments], env=environment).returncode == 0


def _cpu_minutes() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) / 60


def _fuzz(fuzzer: Path, target: str, minutes: float, flags: Sequence[str]) -> bool:
    corpus, findings = (CACHE / "fuzz" / target / name for name in ("corpus", "findings"))
    findings.mkdir(parents=True, exist_ok=True)
    corpus.mkdir(exist_ok=True)
    start_from = _TARGETS[target]
    arguments: list[str | Path] = [
        f"-max_total_time={round(60 * minutes)}", f"-artifact_prefix={findings}/",
        f"-dict={start_from.dictionary()}", *flags, corpus, start_from.folder()]
    start = _cpu_minutes()
    is_clean = _run(fuzzer, target, arguments)
    note(f"{target}: {'no finding' if is_clean else f'a finding, now in {findings},'} "
         f"in {_cpu_minutes() - start:.1f} minutes of CPU time")
    return is_clean


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/fuzz", description=__doc__, allow_abbrev=False)
    parser.add_argument("targets", nargs="*", metavar="TARGET", type=options.key_of(_TARGETS),
                        help=f"{', '.join(_TARGETS)}; by default, each in turn")
    parser.add_argument("--minutes", type=float, default=20, help="for each target (default: 20)")
    parser.add_argument("--replay", nargs="+", type=Path, metavar="FILE",
                        help="only run these inputs, such as a finding")
    arguments, flags = parser.parse_known_args()
    fuzzer = _build()
    results = [_run(fuzzer, target, [*flags, *arguments.replay]) if arguments.replay
               else _fuzz(fuzzer, target, arguments.minutes, flags)
               for target in arguments.targets or _TARGETS]
    return 0 if all(results) else 1


if __name__ == "__main__":
    exit_with(main)
