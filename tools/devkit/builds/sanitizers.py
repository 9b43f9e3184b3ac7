"""Runs Bazel with clang's sanitizers, and with Floe's and the C++ library's asserts.

  tools/sanitized address test //tests/ir/...     AddressSanitizer and UBSan
  tools/sanitized thread test //tests/jit/...     ThreadSanitizer

Its results are under .sanitized/bin.
"""

import subprocess
import sys
from dataclasses import dataclass

from devkit.builds import precompiled
from devkit.system import packages
from devkit.system.cache import digest
from devkit.system.paths import CACHE, ROOT
from devkit.system.process import exit_with


@dataclass(frozen=True)
class _Build:
    runtimes: str
    for_product: tuple[str, ...]
    for_tests: tuple[str, ...]


_BUILDS = {
    # The fuzzers use this build too, so it is optimised and counts edges. UBSan's checks of each
    # pointer would double its cost, and AddressSanitizer catches most of what they do. The tests'
    # own code is left alone, since their reference interpreters would take most of the time.
    "address": _Build("address,undefined", (
        "-O1", "-fsanitize=undefined,fuzzer-no-link", "-fno-sanitize-recover=all",
        "-fno-sanitize=alignment,null,object-size,pointer-overflow",
        "-fno-sanitize-coverage=indirect-calls,stack-depth,trace-cmp"),
        ("-O0", "-fno-sanitize=all")),
    "thread": _Build("thread", ("-O0",), ("-O0",)),
}


def bazel(sanitizer: str, verb: str, *arguments: str) -> list[str]:
    """Its own output base keeps clang and GCC from discarding each other's work."""
    packages.require(*packages.BUILD, "libclang-rt-19-dev", "lld", "llvm-19")
    build = _BUILDS[sanitizer]
    shared = (f"-fsanitize={sanitizer}", "-fsanitize-address-use-after-return=never",
              "-D_GLIBCXX_ASSERTIONS", "-gline-tables-only", "-fno-omit-frame-pointer", "-w",
              "-fasynchronous-unwind-tables", "-UNDEBUG")
    return ["bazel", f"--output_base={CACHE / 'bazel-sanitized' / digest([str(ROOT)])}", verb,
            "--config=sanitized", f"--config={sanitizer}",
            f"--linkopt=-fsanitize={build.runtimes}",
            *precompiled.for_product("clang-19", *shared, *build.for_product),
            *precompiled.for_tests("clang-19", *shared, *build.for_tests), *arguments]


def main() -> int:
    if len(sys.argv) < 3 or sys.argv[1] not in _BUILDS:
        print(__doc__)
        return 0 if sys.argv[1:] in (["-h"], ["--help"]) else 2
    return subprocess.run(bazel(*sys.argv[1:]), cwd=ROOT).returncode


if __name__ == "__main__":
    exit_with(main)
