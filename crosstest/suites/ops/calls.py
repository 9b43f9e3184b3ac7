"""Arguments, results and aggregates."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from crosstest.suites.ops.operation import Operation, computed, on_memory
from crosstest.suites.ops.types import F32, F64, I1, I8, I16, I32, I64, I128, Type, integer
from crosstest.suites.ops.values import Input, raw_bytes, seeded

_ARGUMENTS = 10
_LIVE_VALUES = 18
# Each leaf of an aggregate, or each argument, is read from and written to a cell of its own.
_CELL = 16


def passing(t: Type) -> Iterator[Operation]:
    """Calls within one module, where any convention will do if both sides keep to it."""
    parameters = ", ".join(f"{t} %x{k}" for k in range(_ARGUMENTS))
    for convention, marker in (("ccc", ""), ("fastcc", "tail")):
        for position in (0, 3, 5, 6, 8, 9):
            name = f"argument{position}.{convention}"
            arguments = ", ".join(f"{t} {'%a' if k == position else '%b'}"
                                  for k in range(_ARGUMENTS))
            callee = f"{convention} {t} @{name}.pick"
            yield computed(name, [t, t], t, f"%r = {marker} call {callee}({arguments})", helpers=(
                f"define internal {callee}({parameters}) {{\nret {t} %x{position}\n}}"))
    yield computed("sibling_call", [t, t], t, f"%r = call {t} @swap({t} %a, {t} %b)", helpers=f"""
        define internal {t} @swap({t} %x, {t} %y) {{
        %r = tail call {t} @first({t} %y, {t} %x)
        ret {t} %r\n}}
        define internal {t} @first({t} %x, {t} %y) {{\nret {t} %x\n}}""")
    # The padding bits of other types are unspecified in memory.
    if t.total_bits <= 128 and t.total_bits % 8 == 0:
        yield _live_across_call(t)


def _live_across_call(t: Type) -> Operation:
    """More values than there are registers, each of which has to survive a call."""
    loads = (f"%v{k} = load volatile {t}, ptr %p{'ab'[k % 3 % 2]}, align 1"
             for k in range(_LIVE_VALUES))
    stores = (f"""%p{k} = getelementptr i8, ptr %out, i32 {k * t.size}
        store volatile {t} %v{k}, ptr %p{k}, align 1""" for k in range(_LIVE_VALUES))
    result = I8.times(_LIVE_VALUES * t.size)
    return on_memory("live_across_call", [t, t], result, "\n".join([
        *loads, f"%ignored = call {t} @swap({t} %v0, {t} %v1)", *stores]))


@dataclass(frozen=True)
class Aggregate:
    """A struct, or else an array of the first field."""
    fields: tuple["Aggregate | Type", ...]
    brackets: tuple[str, str] | None = ("{", "}")

    def __str__(self) -> str:
        if self.brackets is None:
            return f"[{len(self.fields)} x {self.fields[0]}]"
        return self.brackets[0] + ", ".join(map(str, self.fields)) + self.brackets[1]


def _struct(*fields: Aggregate | Type) -> Aggregate:
    return Aggregate(fields)


def _array(count: int, element: Aggregate | Type) -> Aggregate:
    return Aggregate((element,) * count, None)


AGGREGATES = {
    "i64_i48": _struct(I64, integer(48)),
    "i32_i1": _struct(I32, I1),
    "f64_f64": _struct(F64, F64),
    "i8_f32_i64": _struct(I8, F32, I64),
    "packed": Aggregate((I8, I64, I16, F64), ("<{", "}>")),
    "wide": _struct(I8, I128, I32.times(4), F32.times(2)),
    "nested": _struct(I16, _array(2, _struct(I8, F64)), _struct(), _struct(I32)),
    "array": _array(3, I32),
    "large": _struct(I8, _array(40, I64), F32),
}


def _leaves(value: Aggregate | Type,
            path: tuple[int, ...] = ()) -> Iterator[tuple[tuple[int, ...], Type]]:
    if isinstance(value, Type):
        yield path, value
    else:
        for index, field in enumerate(value.fields):
            yield from _leaves(field, (*path, index))


class _Cells:
    """Writes IR that moves values of any type in and out of an array of cells."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def __str__(self) -> str:
        return "\n".join(self.lines)

    def define(self, expression: str) -> str:
        name = f"%t{len(self.lines)}"
        self.lines.append(f"{name} = {expression}")
        return name

    def field(self, value: Aggregate | Type, base: str, path: Sequence[int]) -> str:
        return self.define(f"getelementptr {value}, ptr {base}, i32 0"
                           + "".join(f", i32 {index}" for index in path))

    def read(self, value: Aggregate | Type, base: str, first: int = 0) -> str:
        whole = "poison"
        for cell, (path, leaf) in enumerate(_leaves(value), first):
            address = self.define(f"getelementptr i8, ptr {base}, i32 {cell * _CELL}")
            part = self.define(f"load volatile {leaf.container}, ptr {address}, align 1")
            if leaf != leaf.container:
                part = self.define(f"trunc {leaf.container} {part} to {leaf}")
            whole = part if not path else self.define(
                f"insertvalue {value} {whole}, {leaf} {part}, {', '.join(map(str, path))}")
        return whole

    def leaf(self, value: Aggregate | Type, whole: str, path: Sequence[int]) -> str:
        if not path:
            return whole
        return self.define(f"extractvalue {value} {whole}, {', '.join(map(str, path))}")

    def write(self, value: Aggregate | Type, whole: str, first: int = 0,
              extension: str = "zext") -> None:
        for cell, (path, leaf) in enumerate(_leaves(value), first):
            part = self.leaf(value, whole, path)
            if leaf != leaf.container:
                part = self.define(f"{extension} {leaf} {part} to {leaf.container}")
            address = self.define(f"getelementptr i8, ptr %out, i32 {cell * _CELL}")
            self.lines.append(f"store {leaf.container} {part}, ptr {address}, align 1")


def _on_cells(name: str, count: int, body: _Cells, helpers: str = "") -> Operation:
    cells = raw_bytes(count * _CELL)
    return on_memory(name, [cells, cells, Input(I8, (0, 1))], cells.type, str(body), helpers)


def _literal(value: Aggregate | Type) -> str:
    if isinstance(value, Type):
        return value.constant(seeded(value).getrandbits(value.bits - 1) >> 1)
    opening, closing = value.brackets or ("[", "]")
    return opening + ", ".join(f"{field} {_literal(field)}" for field in value.fields) + closing


def aggregates(t: Aggregate) -> Iterator[Operation]:
    """Each scenario defines %r from the aggregates %a and %b, and the condition %c."""
    leaves = list(_leaves(t))
    slot = f"%slot = alloca {t}\n"
    by_field = _Cells()
    for path, leaf in leaves:
        by_field.lines.append(f"store {leaf} {by_field.leaf(t, '%a', path)}, "
                              f"ptr {by_field.field(t, '%slot', path)}, align 1")
    last = len(t.fields) - 1
    scenarios = {
        "freeze": f"%r = freeze {t} %a",
        "select": f"%r = select i1 %c, {t} %a, {t} %b",
        "select.constant": f"%r = select i1 %c, {t} {_literal(t)}, {t} zeroinitializer",
        "phi": f"""br i1 %c, label %side, label %join
            side:
            br label %join
            join:
            %r = phi {t} [ %a, %side ], [ %b, %entry ]""",
        "replace_field": f"""%x = extractvalue {t} %b, {last}
            %r = insertvalue {t} %a, {t.fields[last]} %x, {last}""",
        "memory": f"{slot}store volatile {t} %a, ptr %slot\n%r = load volatile {t}, ptr %slot",
        "layout": f"{slot}{str(by_field).replace('%t', '%f')}\n%r = load {t}, ptr %slot",
        "load_before_overwrite": f"""{slot}store {t} %a, ptr %slot
            %r = load {t}, ptr %slot
            store {t} %b, ptr %slot""",
        "global": f"%r = load {t}, ptr @initialised",
        "call": f"%r = call fastcc {t} @second({t} %a, i32 1, {t} %b)",
    }
    helpers = {
        "global": f"@initialised = internal global {t} {_literal(t)}",
        "call": f"define internal fastcc {t} @second({t} %x, i32 %n, {t} %y) {{\nret {t} %y\n}}",
    }
    for name, scenario in scenarios.items():
        body = _Cells()
        first, second = body.read(t, "%pa"), body.read(t, "%pb")
        condition = body.define(f"trunc i8 {body.define('load i8, ptr %pc')} to i1")
        for placeholder, value in (("%a", first), ("%b", second), ("%c", condition)):
            scenario = scenario.replace(placeholder, value)
        body.lines.append(scenario)
        body.write(t, "%r")
        yield _on_cells(name, len(leaves), body, helpers.get(name, ""))


@dataclass(frozen=True)
class _Parameter:
    type: Aggregate | Type
    # zeroext, signext, byval or nothing.
    attribute: str = ""

    @property
    def cells(self) -> int:
        return len(list(_leaves(self.type)))

    @property
    def extension(self) -> str:
        return "sext" if self.attribute == "signext" else "zext"

    def __str__(self) -> str:
        if self.attribute == "byval":
            return f"ptr byval({self.type}) align 8"
        return f"{self.type} {self.attribute}"


# What C front ends pass and return, and the ABI therefore fixes.
_INTEGER_PARAMETERS = [_Parameter(I1, "zeroext"), _Parameter(I32), _Parameter(I64), *(
    _Parameter(t, attribute) for t in (I8, I16) for attribute in ("zeroext", "signext"))]
_FLOAT_PARAMETERS = [_Parameter(t) for t in (F32, F64, F32.times(2), F32.times(4), I64.times(2))]
_BYVAL_PARAMETERS = [_Parameter(t, "byval") for t in (
    _array(3, I8), _struct(I64, F64, I32), _array(9, I64))]
_RESULTS = [*_INTEGER_PARAMETERS, *_FLOAT_PARAMETERS, _Parameter(I128), *(
    _Parameter(_struct(*fields)) for fields in (
        (I64, I64), (I64, F64), (F64, I32), (F64, F64), (F32.times(2), F32), (I64, integer(24))))]


def _across_compilers(name: str, parameters: Sequence[_Parameter],
                      result: _Parameter | None) -> Operation:
    """The callee records its arguments. Without a `result`, it returns through sret."""
    caller, callee = _Cells(), _Cells()
    returned = result or _Parameter(_array(3, I64))
    fixed = ["ptr %out", "ptr %pb"]
    if result is None:
        caller.lines.append(f"%result = alloca {returned.type}")
        fixed.insert(0, f"ptr sret({returned.type}) %result")
    arguments, formals, cell = list(fixed), list(fixed), 0
    for k, parameter in enumerate(parameters):
        value, received = caller.read(parameter.type, "%pa", cell), f"%x{k}"
        if parameter.attribute == "byval":
            copy = caller.define(f"alloca {parameter.type}, align 8")
            caller.lines.append(f"store {parameter.type} {value}, ptr {copy}")
            value, received = copy, callee.define(f"load {parameter.type}, ptr %x{k}")
        arguments.append(f"{parameter} {value}")
        formals.append(f"{parameter} %x{k}")
        callee.write(parameter.type, received, cell, parameter.extension)
        cell += parameter.cells

    answer = f"{returned.type} {callee.read(returned.type, '%pb')}"
    signature = f"{result.attribute} {result.type}" if result else "void"
    call = f"call {signature} %callee({', '.join(arguments)})"
    if result:
        callee.lines.append(f"ret {answer}")
        caller.lines.append(f"%r = {call}")
    else:
        callee.lines.append(f"store {answer}, ptr %result\nret void")
        caller.lines.append(f"{call}\n%r = load {returned.type}, ptr %result")
    caller.write(returned.type, "%r", cell, returned.extension)
    return _on_cells(name, cell + returned.cells, caller,
                     f"define {signature} @{name}.callee({', '.join(formals)}) {{\n{callee}\n}}")


def _signatures(pool: Sequence[_Parameter]) -> Iterator[Operation]:
    noise = seeded(len(pool))
    for k, result in enumerate([*_RESULTS, None, None]):
        yield _across_compilers(f"signature{k}", noise.choices(pool, k=noise.randrange(22)), result)


def _wide_arguments() -> Iterator[Operation]:
    # llc-19 departs from the x86-64 psABI where an i128 finds one register left, after 3 words.
    for words in (0, 1, 2, 4, 5):
        yield _across_compilers(f"i128.after{words}", [
            *[_Parameter(I64)] * words, _Parameter(I128), _Parameter(I32)], _Parameter(I128))


def variadic_calls(size: Type) -> Iterator[Operation]:
    """libc is the callee. `size` is its size_t."""
    for pairs in (0, 1, 4, 9):
        text = "%d " + "%llx %a " * pairs
        arguments = ", i64 %a, double %b" * pairs
        helpers = f'@format{pairs} = private constant [{len(text) + 1} x i8] c"{text}\\00"'
        if pairs == 0:
            helpers += f"\ndeclare i32 @snprintf(ptr, {size}, ptr, ...)"
        yield on_memory(f"snprintf.{pairs}", [I64, F64], I8.times(400), f"""%a = load i64, ptr %pa
            %b = load double, ptr %pb
            %n = call i32 (ptr, {size}, ptr, ...) @snprintf(ptr %out, {size} 400,
                ptr @format{pairs}, i32 -5{arguments})""", helpers)


CALLING_CONVENTION: dict[str, Callable[[], Iterator[Operation]]] = {
    "integers": lambda: _signatures(_INTEGER_PARAMETERS),
    "mixed": lambda: _signatures(_INTEGER_PARAMETERS + _FLOAT_PARAMETERS * 2),
    "byval": lambda: _signatures(_INTEGER_PARAMETERS + _FLOAT_PARAMETERS + _BYVAL_PARAMETERS),
    "i128": _wide_arguments,
}
