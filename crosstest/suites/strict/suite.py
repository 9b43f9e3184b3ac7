"""Builds a module of constrained operations for each type, and holds it against ieee.py."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial, reduce
from operator import or_
from pathlib import Path

from crosstest.runner.suite import Test, directly, require_host_feature
from crosstest.suites.ops.suite import target_lines
from crosstest.suites.ops.types import F16, F32, F64, F80, F128, Kind, Type
from crosstest.suites.strict import ieee
from crosstest.suites.strict.ieee import Mode, Outcome, Raised
from crosstest.suites.strict.operations import Operation, operations
from devkit.compilers import toolchain
from devkit.compilers.targets import Target
from devkit.compilers.toolchain import Floe
from devkit.system.cache import cached
from devkit.system.process import Failure, run

_ROW = struct.Struct("<HH64s64s64s")  # As driver.c has it.
_QUOTED_FAULTS = 10
# Whole registers, and one with a spare lane.
_VECTORS = (F32.times(4), F32.times(3), F64.times(2))


@dataclass(frozen=True)
class _Row:
    number: int
    operation: Operation
    mode: Mode
    # For each lane.
    trials: Sequence[tuple[int, ...]]
    outcomes: Sequence[Outcome]

    def packed(self) -> bytes:
        width = self.operation.operand.bits
        operands = [sum(x << i * width for i, x in enumerate(lanes)) for lanes in zip(*self.trials)]
        slots = (operand.to_bytes(64, "little") for operand in [*operands, 0, 0][:3])
        return _ROW.pack(self.number, self.mode, *slots)

    def fault(self, line: str) -> str | None:
        raised, bits = Raised(int(line.split()[0])), int(line.split()[1], 16)
        t = self.operation.result.scalar
        lanes = [bits >> i * t.bits & t.ones for i in range(len(self.trials))]

        def is_right(actual: int, expected: int | None) -> bool:
            if expected is not None or t.kind != Kind.FLOAT:
                return expected in (actual, None)
            return (real := ieee.decode(t, actual)).is_nan and not real.is_signalling

        results = [result for result, _ in self.outcomes]
        due = reduce(or_, (exceptions for _, exceptions in self.outcomes))
        if raised == due and all(map(is_right, lanes, results)):
            return None

        def show(values: Sequence[int | None], exceptions: Raised) -> str:
            numbers = " ".join("any" if value is None else hex(value) for value in values)
            return f"{numbers} raising {exceptions.name}".lower()

        operands = "; ".join(" ".join(map(hex, trial)) for trial in self.trials)
        return (f"{self.operation.name} of {operands}, rounding {self.mode.name.lower()}:\n"
                f"  expected {show(results, due)}\n  floe     {show(lanes, raised)}")


def _floats(architecture: str) -> list[Type]:
    return [F16, F32, F64, *([F80, F128] if architecture == "x86_64" else [])]


def _rows(number: int, operation: Operation, architecture: str) -> Iterator[_Row]:
    """In a vector, a trial mostly fills all lanes, so that no other can hide its exceptions."""
    t = operation.operand
    operands = [[ieee.decode(t.scalar, x) if t.kind == Kind.FLOAT else x for x in trial]
                for trial in operation.trials]
    for mode in operation.modes:
        unit = ieee.Unit(operation.result.scalar, mode, architecture == "arm32")
        outcomes = [operation.model(unit, *decoded) for decoded in operands]
        picks = [[i] * t.lane_count for i in range(len(outcomes))]
        if t.lanes:
            picks += [[*range(i, i + t.lanes)] for i in range(0, len(outcomes) - t.lanes, t.lanes)]
        for pick in picks:
            yield _Row(number, operation, mode, [operation.trials[i] for i in pick],
                       [outcomes[i] for i in pick])


def _definition(operation: Operation) -> str:
    loads = "".join(f"%{x} = load {operation.operand}, ptr %p{x}, align 1\n" for x in "abc")
    return (f"define void @op.{operation.name}(ptr %out, ptr %pa, ptr %pb, ptr %pc) strictfp {{\n"
            f"{loads}{operation.body}\nstore {operation.result} %r, ptr %out, align 1\n"
            "ret void\n}")


@cache
def _plan(t: Type, architecture: str) -> tuple[str, list[_Row]]:
    listed = list(operations(t, _floats(architecture)))
    table = ", ".join(f"ptr @op.{operation.name}" for operation in listed)
    text = "\n".join([*map(_definition, listed),
                      f"@operations = constant [{len(listed)} x ptr] [{table}]\n"])
    return text, [row for number, operation in enumerate(listed)
                  for row in _rows(number, operation, architecture)]


def _check(t: Type, floe: Floe, work: Path) -> None:
    target = floe.target
    definitions, rows = _plan(t, target.architecture)
    text = "\n".join([*target_lines(target), definitions])
    source = cached("strict", f"{t.name}.ll", [text], lambda path: path.write_text(text))
    driver = toolchain.native_object(Path(__file__).with_name("driver.c"), target, ["-O2"])
    program = toolchain.link([driver, directly(floe, toolchain.assemble_ir(source), work)], target,
                             work / "program")
    (work / "rows").write_bytes(b"".join(row.packed() for row in rows))
    output = run([*target.runner, program, work / "rows"], timeout=toolchain.TIMEOUT_SECONDS)
    faults: dict[str, str] = {}
    for row, line in zip(rows, output.splitlines(), strict=True):
        if fault := row.fault(line):
            faults.setdefault(row.operation.name, fault)
    if faults:
        raise Failure("\n".join([*list(faults.values())[:_QUOTED_FAULTS],
                                 f"{len(faults)} operations are wrong; see {source}"]))


def _check_with_avx2(t: Type, floe: Floe, work: Path) -> None:
    require_host_feature("avx2")
    _check(t, replace(floe, flags=(*floe.flags, "-mattr=+avx2,+fma")), work)


def tests(target: Target) -> Iterator[Test]:
    for t in (*_floats(target.architecture), *_VECTORS):
        yield Test(t.name, partial(_check, t))
    if target.architecture == "x86_64":
        for t in (F32, F64, F80, F32.times(3), F64.times(4)):
            yield Test(f"{t.name}+avx2", partial(_check_with_avx2, t))
