"""Real C++ and Rust programs. They take minutes to build, so they run only under --all."""

from collections.abc import Iterator
from functools import partial

from crosstest.runner.suite import Test, directly, through_assembler
from crosstest.suites import whole_programs
from devkit.compilers.targets import Target
from devkit.programs.applications import APPLICATIONS


def tests(target: Target) -> Iterator[Test]:
    for program in APPLICATIONS.values():
        for form, translate in ("obj", directly), ("asm", through_assembler):
            yield Test(f"{program.name}/{form}",
                       partial(whole_programs.check_program, program, translate), is_long=True)
