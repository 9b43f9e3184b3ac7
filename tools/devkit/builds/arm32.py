"""Runs Bazel for an ARM32 host: it builds with the cross compiler, and tests under qemu-arm.

  tools/arm32 build //:floe
  tools/arm32 test //tests/jit/...

Its results are under .arm32/bin.
"""

import subprocess
import sys
from functools import cache
from pathlib import Path

from devkit.builds import precompiled
from devkit.compilers.targets import ARM32
from devkit.system import packages
from devkit.system.cache import digest
from devkit.system.paths import CACHE, ROOT
from devkit.system.process import Failure, exit_with

_LIBRARIES = ("llvm-19-dev", "libabsl-dev", "libgtest-dev", "libgmock-dev")


def bazel(verb: str, *arguments: str) -> list[str]:
    """Its own output base keeps the two toolchains from discarding each other's work."""
    packages.require(*packages.BUILD, *ARM32.packages, "lld")
    llvm, *others = (packages.foreign_files(name, "armhf") for name in _LIBRARIES)
    return ["bazel", f"--output_base={CACHE / 'bazel-arm32' / digest([str(ROOT)])}", verb,
            "--config=arm32", f"--repo_env=FLOE_LLVM_PACKAGE={llvm}",
            *(f"--linkopt=-L{root}/usr/lib/arm-linux-gnueabihf" for root in others), *arguments]


def quick_bazel(verb: str, *arguments: str) -> list[str]:
    """Unoptimised, the build takes a fraction of the time, and has Floe's asserts."""
    command = bazel(verb, "--config=assert")
    compiler = ("arm-linux-gnueabihf-gcc", "-O0", "-UNDEBUG", "-Wno-psabi")
    return [*command, *precompiled.for_product(*compiler), *precompiled.for_tests(*compiler),
            *arguments]


@cache
def build_floe(quick: bool = False) -> Path:
    command = (quick_bazel if quick else bazel)("build", "//:floe")
    if subprocess.run(command, cwd=ROOT).returncode != 0:
        raise Failure("Floe does not build for ARM32")
    return ROOT / ".arm32/bin/floe"


def main() -> int:
    if len(sys.argv) < 2 or sys.argv[1] in ("-h", "--help"):
        print(__doc__)
        return 0
    return subprocess.run(bazel(*sys.argv[1:]), cwd=ROOT).returncode


if __name__ == "__main__":
    exit_with(main)
