"""Libraries that use vector intrinsics and inline assembly, built for each level of x86-64."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from crosstest.runner.suite import Test, directly, require_host_feature
from crosstest.suites.whole_programs import check_program
from devkit.compilers.targets import Target
from devkit.compilers.toolchain import Floe
from devkit.programs.catalog import LIBRARIES, Program
from devkit.programs.untuned import UNTUNED, WHOLE_UNTUNED


def _check_with_avx2(library: Program, optimized: bool, floe: Floe, work: Path) -> None:
    require_host_feature("avx2")
    # Whether a product and a sum are fused is each code generator's own choice.
    flags = (*library.defines, "-march=x86-64-v3", "-ffp-contract=off")
    check_program(replace(library, defines=flags), directly, floe, work, optimized)


def tests(target: Target, optimized: bool = True) -> Iterator[Test]:
    for library in (LIBRARIES | (UNTUNED if optimized else WHOLE_UNTUNED)).values():
        yield Test(library.name, partial(check_program, library, directly, optimized=optimized),
                   is_long=True)
        if target.architecture == "x86_64":
            yield Test(f"{library.name}/x86-64-v3", partial(_check_with_avx2, library, optimized),
                       is_long=True)
