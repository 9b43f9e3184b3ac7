"""Runs numeric and branchy code under each scheduling model, and under random schedules.

The rest run that way too, given --flags=-mcpu=CPU or --flags=--scheduler=random.
"""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from crosstest.runner.suite import Test, directly, require_host_feature
from crosstest.suites import random_ir, whole_programs
from crosstest.suites.ops import suite as ops
from devkit.bench import kernels
from devkit.compilers import toolchain
from devkit.compilers.targets import Target
from devkit.compilers.toolchain import Floe
from devkit.system.process import Failure, run

_RANDOM = ("--scheduler=random", "-mattr=+rename-all,+convert-ifs")
_VARIANTS = {
    "x86_64": {"generic": (), "znver3": ("-mcpu=znver3",), "random": _RANDOM},
    "arm32": {"generic": (), "random": _RANDOM},
    "arm32-neon": {"cortex-a9": ("-mcpu=cortex-a9",), "cortex-r52": ("-mcpu=cortex-r52",),
                   "cortex-a7": ("-mcpu=cortex-a7",), "random": _RANDOM},
}
_CASES = re.compile(r"(loop_shapes|blocked_flags|exceptions|varargs_mixed)\.c+/clang-O2")


def _check_kernels(floe: Floe, work: Path) -> None:
    target = floe.target
    bitcode = kernels.bitcode(target)
    outputs = [run([*target.runner, toolchain.link([kernels.driver(target), code], target,
                                                   work / "kernels")])
               for code in (toolchain.llc_object(bitcode, target), directly(floe, bitcode, work))]
    if outputs[0] != outputs[1]:
        raise Failure(f"llc's kernels print {outputs[0]!r}, and Floe's {outputs[1]!r}")


def _check(test: Test, flags: tuple[str, ...], floe: Floe, work: Path) -> None:
    if "-mcpu=znver3" in flags:
        require_host_feature("avx2")
    test.check(replace(floe, flags=(*floe.flags, *flags)), work)


def _share(target: Target) -> Iterator[Test]:
    yield Test("kernels", _check_kernels)
    for test in whole_programs.cases(target):
        yield replace(test, is_long=not _CASES.match(test.name))
    for test in itertools.islice(random_ir.tests(target), 1):
        yield replace(test, name=f"random{test.name}")
    for test in whole_programs.programs(target):
        yield replace(test, is_long=test.name != "bzip2")


def tests(target: Target) -> Iterator[Test]:
    for (name, flags), test in itertools.product(_VARIANTS[target.name].items(), _share(target)):
        yield replace(test, name=f"{name}/{test.name}", check=partial(_check, test, flags))
    # On ARM32 with NEON, this seed spills the source of a copy to a register of another class.
    for test in ops.tests(target):
        if test.name == "abi/byval":
            yield Test("spilled-copy", partial(_check, test, ("--scheduler=random:7",)))
