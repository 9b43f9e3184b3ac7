"""Runs the tests with the oddest control flow under each block order.

The rest run that way too, given --flags=--block-order=ORDER.
"""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from crosstest.runner.suite import Test
from crosstest.suites import random_ir, whole_programs
from devkit.compilers.targets import Target
from devkit.compilers.toolchain import Floe

_ORDERS = ("dominator", "structured", "frequency")
_CASES = re.compile(r"(indirect_jumps|phi_cycles|foreign_block_address)\.ll"
                    r"|(exceptions|setjmp_values|literal_pool_range)\.c+/clang-O2")
_RANDOM_MODULES = 2


def _check(test: Test, order: str, floe: Floe, work: Path) -> None:
    test.check(replace(floe, flags=(*floe.flags, f"--block-order={order}")), work)


def _share(target: Target) -> Iterator[Test]:
    yield from (test for test in whole_programs.cases(target) if _CASES.match(test.name))
    for test in itertools.islice(random_ir.tests(target), _RANDOM_MODULES):
        yield replace(test, name=f"random{test.name}")
    for test in whole_programs.programs(target):
        yield replace(test, is_long=test.name != "lua")


def tests(target: Target) -> Iterator[Test]:
    for order, test in itertools.product(_ORDERS, _share(target)):
        yield replace(test, name=f"{order}/{test.name}", check=partial(_check, test, order))
