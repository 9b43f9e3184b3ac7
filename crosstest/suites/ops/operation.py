"""An operation under test, and the ways in which its operands can reach it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum

from crosstest.suites.ops.types import I32, Type
from crosstest.suites.ops.values import Domain, Input, input_rows


@dataclass(frozen=True)
class Operation:
    """A function of the pointers %out, %pa, %pb and %pc. All that it writes there is compared.

    If `helpers` defines NAME.callee, then %callee points to it. The driver passes each compiler's
    callee to each compiler's caller, which checks that they agree on the calling convention.
    """
    name: str
    stored: tuple[Type, ...]
    result: Type | None
    rows: tuple[bytes, ...]
    body: str
    helpers: str = ""
    misaligned: bool = False
    features: str = ""
    # A plainer body with the same meaning, for llc where it gets the real one wrong.
    equivalent: str = ""

    def definition(self) -> str:
        attributes = f'"target-features"="{self.features}" ' if self.features else ""
        # The prefix keeps an operation such as floor from replacing the C library's function.
        return (f"define void @op.{self.name}(ptr %out, ptr %pa, ptr %pb, ptr %pc, ptr %callee) "
                f"{attributes}{{\nentry:\n{self.body}\nret void\n}}\n{self.helpers}\n")


class Shape(Enum):
    # Operands can't be folded, and narrow ones have garbage in their registers' upper bits.
    REGISTER = "reg"
    # Operands are ordinary loads, and the result is an ordinary store.
    MEMORY = "mem"
    MISALIGNED = "misaligned"
    # The result replaces the first operand in memory.
    UPDATE = "update"


def on_memory(name: str, operands: Sequence[Input | Type], result: Type | None, body: str,
              helpers: str = "") -> Operation:
    """An operation whose body does its own loads and stores."""
    inputs = tuple(map(Input.of, operands))
    stored = tuple(operand.type for operand in inputs)
    return Operation(name, stored, result, input_rows(inputs, stored, None), body, helpers)


def resize(name: str, value: str, source: Type, destination: Type, extension: str = "zext") -> str:
    """Defines `name` as the value, truncated or extended if the types differ."""
    if source == destination:
        return f"{name} = bitcast {source} {value} to {source}"
    opcode = "trunc" if source.bits > destination.bits else extension
    return f"{name} = {opcode} {source} {value} to {destination}"


def _alignment(type_: Type, shape: Shape) -> int:
    return 1 if shape == Shape.MISALIGNED else type_.alignment


def _load(letter: str, type_: Type, stored: Type, shape: Shape) -> str:
    volatile = "volatile " if shape == Shape.REGISTER else ""
    load = f"load {volatile}{stored}, ptr %p{letter}, align {_alignment(stored, shape)}"
    if stored == type_:
        return f"%{letter} = {load}"
    return f"%{letter}.dirty = {load}\n%{letter} = trunc {stored} %{letter}.dirty to {type_}"


def _store(type_: Type, stored: Type, shape: Shape) -> str:
    place = f"ptr {'%pa' if shape == Shape.UPDATE else '%out'}, align {_alignment(stored, shape)}"
    if stored == type_:
        return f"store {type_} %r, {place}"
    return f"%r.wide = zext {type_} %r to {stored}\nstore {stored} %r.wide, {place}"


def computed(name: str, operands: Sequence[Input | Type], result: Type, body: str,
             shape: Shape = Shape.REGISTER, domain: Domain | None = None,
             helpers: str = "") -> Operation:
    """An operation whose body defines %r from the values %a, %b and %c."""
    def in_memory(type_: Type) -> Type:
        return type_.container if shape == Shape.REGISTER else type_

    inputs = tuple(map(Input.of, operands))
    stored = tuple(in_memory(operand.type) for operand in inputs)
    loads = [_load(letter, operand.type, in_memory(operand.type), shape)
             for letter, operand in zip("abc", inputs)]
    if shape == Shape.UPDATE:
        loads.reverse()
    text = "\n".join([*loads, body, _store(result, in_memory(result), shape)])
    return Operation(name if shape == Shape.REGISTER else f"{name}.{shape.value}", stored,
                     None if shape == Shape.UPDATE else in_memory(result),
                     input_rows(inputs, stored, domain), text, helpers, shape == Shape.MISALIGNED)


def in_every_shape(name: str, operands: Sequence[Input | Type], result: Type, body: str,
                   domain: Domain | None = None) -> Iterator[Operation]:
    for shape in Shape:
        if shape != Shape.UPDATE or Input.of(operands[0]).type == result:
            yield computed(name, operands, result, body, shape, domain)


def intrinsic(name: str, result: Type | str, *arguments: str, into: str = "%r") -> str:
    """A call of llvm.NAME. The assembler declares it, and works out its overloaded name."""
    return f"{into} = call {result} @llvm.{name}({', '.join(arguments)})"


def elementwise(name: str, operands: Sequence[Input | Type], domain: Domain | None = None,
                result: Type | None = None) -> Operation:
    """An intrinsic that takes just the operands. By default its result is like the first."""
    types = [Input.of(operand).type for operand in operands]
    arguments = (f"{type_} %{letter}" for type_, letter in zip(types, "abc"))
    result = result or types[0]
    return computed(name, operands, result, intrinsic(name, result, *arguments), domain=domain)


# Defines the i32 %r by branching on %test.
BRANCH_ON_TEST = """br i1 %test, label %yes, label %no
yes:
br label %join
no:
br label %join
join:
%r = phi i32 [ 111, %yes ], [ 222, %no ]"""


def uses_of_test(name: str, operands: Sequence[Input | Type], test: str,
                 shape: Shape = Shape.REGISTER) -> Iterator[Operation]:
    """The condition %test as a value, a select's condition and, if it is scalar, a branch's."""
    type_ = Input.of(operands[0]).type
    mask = type_.mask
    other = "%b" if len(operands) > 1 else type_.constant(0x55)
    yield computed(f"{name}.value", operands, mask, test.replace("%test", "%r"), shape)
    yield computed(f"{name}.select", operands, type_,
                   f"{test}\n%r = select {mask} %test, {type_} %a, {type_} {other}", shape)
    if not type_.lanes:
        yield computed(f"{name}.branch", operands, I32, f"{test}\n{BRANCH_ON_TEST}", shape)
