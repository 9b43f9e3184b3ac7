"""Random IR with odd integers, vectors, tangled phis and irreducible loops, against llc.

Every block takes the same list of phis, and hands its successors a random choice of the values
that it has. A fuel count ends the run, and a hash of the values on the way is printed. Other
functions are threaded interpreters, which each run a random program once.
"""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from crosstest.runner.suite import Test, directly
from crosstest.suites.conformance import output_of, reference_output
from devkit.compilers import toolchain
from devkit.compilers.targets import Target
from devkit.compilers.toolchain import Floe
from devkit.system.cache import cached
from devkit.system.process import Failure

_MODULES = 200
_QUICK_MODULES = 8
_FUNCTIONS = 12
_INTERPRETERS = 6
_PROGRAM_STEPS = 40
_PREDICATES = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"]
_INTRINSICS = ["smin", "smax", "umin", "umax", "uadd.sat", "ssub.sat"]


@dataclass(frozen=True)
class _Type:
    bits: int
    lanes: int = 0

    def __str__(self) -> str:
        return f"<{self.lanes} x i{self.bits}>" if self.lanes else f"i{self.bits}"

    @property
    def suffix(self) -> str:
        return f"v{self.lanes}i{self.bits}" if self.lanes else f"i{self.bits}"

    def splat(self, number: int) -> str:
        lanes = ", ".join([f"i{self.bits} {number}"] * self.lanes)
        return f"<{lanes}>" if self.lanes else str(number)


_I32, _I64 = _Type(32), _Type(64)
_COMMON = [_Type(8), _Type(16), _I32, _I32, _I64, _I64]
_RARE = [*(_Type(bits) for bits in (1, 3, 17, 24, 33, 48, 65, 128)),
         _Type(8, 16), _Type(16, 8), _Type(32, 4), _Type(64, 2), _Type(32, 2), _Type(8, 3),
         _Type(16, 5), _Type(32, 8)]


class _Block:
    """Writes the instructions of one block, none of which can give poison."""

    def __init__(self, rng: random.Random, name: str, values: list[tuple[_Type, str]]) -> None:
        self.rng, self.name, self.values = rng, name, list(values)
        self.lines: list[str] = []

    def emit(self, text: str) -> str:
        self.lines.append(f"  %{self.name}.{len(self.lines)} = {text}")
        return f"%{self.name}.{len(self.lines) - 1}"

    def resize(self, value: str, source: _Type, target: _Type) -> str:
        if source.bits == target.bits:
            return value
        cast = "trunc" if source.bits > target.bits else self.rng.choice(["zext", "sext"])
        return self.emit(f"{cast} {source} {value} to {target}")

    def convert(self, value: str, source: _Type, target: _Type) -> str:
        if source.lanes and source.lanes != target.lanes:
            value = self.emit(f"extractelement {source} {value}, i32 "
                              f"{self.rng.randrange(source.lanes)}")
            source = _Type(source.bits)
        if source.lanes == target.lanes:
            return self.resize(value, source, target)
        lane = self.resize(value, source, _Type(target.bits))
        return self.emit(f"insertelement {target} {self.same(target)}, i{target.bits} {lane}, "
                         f"i32 {self.rng.randrange(target.lanes)}")

    def constant(self, type_: _Type) -> str:
        number = self.rng.choice([0, 1, -1, 7, 255, 1 << self.rng.randrange(type_.bits),
                                  self.rng.getrandbits(type_.bits)])
        return type_.splat(number % (1 << type_.bits))

    def same(self, type_: _Type) -> str:
        alike = [value for other, value in self.values if other == type_]
        return self.rng.choice(alike) if alike else self.constant(type_)

    def pick(self, type_: _Type) -> str:
        roll = self.rng.random()
        if roll < 0.15:
            return self.constant(type_)
        source, value = self.rng.choice(self.values)
        return self.convert(value, source, type_) if roll < 0.4 else self.same(type_)

    def compare(self, type_: _Type) -> str:
        return self.emit(f"icmp {self.rng.choice(_PREDICATES)} {type_} {self.pick(type_)}, "
                         f"{self.pick(type_)}")

    def condition(self) -> str:
        first, second = (self.compare(self.rng.choice(_COMMON)) for _ in range(2))
        junction = self.rng.choice([None, None, "and", "or", "xor"])
        return self.emit(f"{junction} i1 {first}, {second}") if junction else first

    def cell(self) -> str:
        index = self.emit(f"and i32 {self.pick(_I32)}, 15")
        return self.emit(f"getelementptr i64, ptr @memory, i32 {index}")

    def operation(self, type_: _Type) -> str:
        rng, a, b = self.rng, self.pick(type_), self.pick(type_)
        kind = rng.choice(["plain"] * 5 + ["shift", "divide", "select", "select", "intrinsic",
                                           "memory", "call", "float"])
        if kind == "shift":
            count = self.emit(f"urem {type_} {b}, {type_.splat(type_.bits)}")
            return self.emit(f"{rng.choice(['shl', 'lshr', 'ashr'])} {type_} {a}, {count}")
        if kind == "divide" and type_.bits > 2:
            small = self.emit(f"lshr {type_} {b}, {type_.splat(1)}")
            divisor = rng.choice([self.emit(f"or {type_} {small}, {type_.splat(1)}"),
                                  type_.splat(rng.randrange(1, 1 << min(type_.bits - 1, 9)))])
            if type_.bits <= 64:
                division = rng.choice(["udiv", "sdiv", "urem", "srem"])
                return self.emit(f"{division} {type_} {a}, {divisor}")
        if kind == "select":
            mask = _Type(1, type_.lanes if rng.random() < 0.7 else 0)
            condition = self.compare(type_) if mask.lanes else self.condition()
            return self.emit(f"select {mask} {condition}, {type_} {a}, {type_} {b}")
        if kind == "intrinsic" and type_.bits > 1:
            return self.emit(f"call {type_} @llvm.{rng.choice(_INTRINSICS)}.{type_.suffix}"
                             f"({type_} {a}, {type_} {b})")
        if kind == "memory" and type_.bits % 8 == 0:
            cell = self.cell()
            old = self.emit(f"load {type_}, ptr {cell}, align 1")
            new = self.emit(f"{rng.choice(['add', 'xor', 'sub'])} {type_} {old}, {a}")
            self.lines.append(f"  store {type_} {new}, ptr {cell}, align 1")
            return rng.choice([old, new, b])
        if kind == "call":
            result = self.emit(f"call i64 @mix(i64 {self.pick(_I64)}, i32 {self.pick(_I32)})")
            return self.convert(result, _I64, type_)
        if kind == "float":
            x, y = (self.emit(f"sitofp i32 {self.pick(_I32)} to double") for _ in range(2))
            exact = self.emit(f"fadd double {x}, {y}")
            return self.convert(self.emit(f"fptosi double {exact} to i64"), _I64, type_)
        plain = rng.choice(["add", "sub", "mul", "and", "or", "xor"])
        return self.emit(f"{plain} {type_} {a}, {b}")

    def digest(self, hash_: str) -> str:
        for type_, value in self.rng.sample(self.values, 2):
            hash_ = self.emit(f"mul i64 {hash_}, 1099511628211")
            hash_ = self.emit(f"xor i64 {hash_}, {self.convert(value, type_, _I64)}")
        return hash_


def _function(rng: random.Random, name: str) -> str:
    palette = _COMMON + rng.sample(_RARE, rng.randrange(4))
    carried = [rng.choice(palette) for _ in range(rng.randrange(2, 20))]
    count = rng.randrange(2, 12)
    entry = _Block(rng, "entry", [(_I64, "%x"), (_I32, "%y")])
    for _ in range(rng.randrange(8)):
        type_ = rng.choice(palette)
        entry.values.append((type_, entry.operation(type_)))
    # For each block, the block that each edge comes from and the values that it brings.
    edges: list[list[tuple[str, list[str]]]] = [[] for _ in range(count)]
    edges[0].append(("entry", ["300", "0", *map(entry.pick, carried)]))
    entry.lines.append("  br label %b0")

    blocks, exits = [], []
    for index in range(count):
        label = f"b{index}"
        phis = [(type_, f"%{label}.p{i}") for i, type_ in enumerate([_I32, _I64, *carried])]
        block = _Block(rng, label, entry.values + phis[2:])
        for _ in range(rng.randrange(12)):
            type_ = rng.choice(palette)
            block.values.append((type_, block.operation(type_)))
        fuel, hash_ = block.emit(f"sub i32 {phis[0][1]}, 1"), block.digest(phis[1][1])
        exits.append(f"[{hash_}, %{label}]")
        block.lines.append(f"  br i1 {block.emit(f'icmp eq i32 {fuel}, 0')}, "
                           f"label %exit, label %{label}.on\n{label}.on:")
        targets = [(index + 1) % count, *rng.choices(range(count), k=rng.choice([0, 1, 1, 5]))]
        for target in sorted(set(targets)):
            values = [phi if rng.random() < 0.4 else block.pick(type_) for type_, phi in phis[2:]]
            edges[target] += [(f"{label}.on", [fuel, hash_, *values])] * targets.count(target)
        if len(targets) == 2:
            end = f"br i1 {block.condition()}, label %b{targets[0]}, label %b{targets[1]}"
        else:
            cases = " ".join(f"i32 {i}, label %b{target}" for i, target in enumerate(targets[1:]))
            key = block.emit(f"and i32 {block.pick(_I32)}, 7")
            end = f"switch i32 {key}, label %b{targets[0]} [{cases}]"
        block.lines.append(f"  {end}")
        blocks.append((block, phis))

    lines = [f"define i64 @{name}(i64 %x, i32 %y) {{", "entry:", *entry.lines]
    for (block, phis), incoming in zip(blocks, edges):
        lines.append(f"{block.name}:")
        for i, (type_, phi) in enumerate(phis):
            sources = ", ".join(f"[{values[i]}, %{source}]" for source, values in incoming)
            lines.append(f"  {phi} = phi {type_} {sources}")
        lines += block.lines
    return "\n".join([*lines, "exit:", f"  %hash = phi i64 {', '.join(exits)}", "  ret i64 %hash",
                      "}\n"])


def _interpreter(rng: random.Random, name: str) -> str:
    """One small block dispatches, and the handlers share its comparisons.

    A compiler copies such a block into each handler, where the values of two turns then meet. Most
    handlers only select, so that the flags of one turn last until the next.
    """
    word = rng.choice([_I32, _I64])
    step = f"{{{word}, ptr, ptr}}"
    handlers = [f"h{i}" for i in range(rng.randrange(2, 6))]
    numbers = [rng.randrange(-2, 8) for _ in range(3)]
    rows = [f"{step} {{{word} {rng.choice(numbers)}, ptr blockaddress(@{name}, %{label}), "
            f"ptr getelementptr ({step}, ptr @{name}.code, i32 {i + 1})}}"
            for i, label in enumerate([*rng.choices(handlers, k=_PROGRAM_STEPS), "exit"])]
    registers = [f"%r{i}" for i in range(rng.randrange(1, 4))]
    entry = _Block(rng, "entry", [(_I64, "%x"), (_I32, "%y")])
    edges = [("entry", [f"@{name}.code", "0", *(entry.pick(word) for _ in registers)])]

    dispatch = _Block(rng, "dispatch", [(word, register) for register in registers])
    operand = dispatch.emit(f"load {word}, ptr %pc")
    dispatch.values.append((word, operand))
    conditions = [dispatch.emit(f"icmp {rng.choice(_PREDICATES)} {word} {operand}, "
                                f"{rng.choice([*map(str, numbers), *registers])}")
                  for _ in range(rng.choice([1, 1, 2]))]

    def field(block: _Block, index: int) -> str:
        address = block.emit(f"getelementptr {step}, ptr %pc, i32 0, i32 {index}")
        return block.emit(f"load ptr, ptr {address}")

    def choose(block: _Block) -> None:
        chosen = block.emit(f"select i1 {rng.choice(conditions)}, {word} {block.same(word)}, "
                            f"{word} {rng.choice([block.same(word), block.constant(word)])}")
        block.values.append((word, chosen))

    choose(dispatch)
    labels = ", ".join(f"label %{label}" for label in [*handlers, "exit"])
    dispatch.lines.append(f"  indirectbr ptr {field(dispatch, 1)}, [{labels}]")

    blocks = []
    for label in handlers:
        block, hash_ = _Block(rng, label, dispatch.values), "%hash"
        if label == handlers[0]:
            hash_ = block.digest(hash_)
        for _ in range(rng.choice([0, 0, 0, 2])):
            block.values.append((word, block.operation(word)))
        choose(block)
        results = [value for _, value in (block.values[-1], *reversed(dispatch.values))]
        edges.append((label, [field(block, 2), hash_, *results[:len(registers)]]))
        block.lines.append("  br label %dispatch")
        blocks.append(block)
    end = _Block(rng, "exit", dispatch.values)
    end.lines.append(f"  ret i64 {end.digest('%hash')}")

    phis = [("ptr", "%pc"), ("i64", "%hash"), *((str(word), register) for register in registers)]
    lines = [f"@{name}.code = internal constant [{len(rows)} x {step}] [{', '.join(rows)}]",
             f"define i64 @{name}(i64 %x, i32 %y) {{", "entry:", *entry.lines,
             "  br label %dispatch", "dispatch:"]
    for i, (type_, phi) in enumerate(phis):
        sources = ", ".join(f"[{values[i]}, %{source}]" for source, values in edges)
        lines.append(f"  {phi} = phi {type_} {sources}")
    lines += dispatch.lines
    for block in (*blocks, end):
        lines += [f"{block.name}:", *block.lines]
    return "\n".join([*lines, "}\n"])


_SUPPORT = r"""@memory = global [24 x i64] zeroinitializer, align 16
@format = private constant [9 x i8] c"%d %llx\0A\00"
declare i32 @printf(ptr, ...)
define i64 @mix(i64 %a, i32 %b) {
  %wide = sext i32 %b to i64
  %product = mul i64 %a, 6364136223846793005
  %sum = add i64 %product, %wide
  ret i64 %sum
}
"""


def _module(seed: int) -> str:
    rng = random.Random(seed)
    writers = [_function] * _FUNCTIONS + [_interpreter] * _INTERPRETERS
    calls = "".join(
        f"  %r{i} = call i64 @f{i}(i64 {rng.getrandbits(63)}, i32 {rng.getrandbits(31)})\n"
        f"  call i32 (ptr, ...) @printf(ptr @format, i32 {i}, i64 %r{i})\n"
        for i in range(len(writers)))
    functions = "".join(write(rng, f"f{i}") for i, write in enumerate(writers))
    return f"{_SUPPORT}{functions}define i32 @main() {{\n{calls}  ret i32 0\n}}\n"


def _check(seed: int, floe: Floe, work: Path) -> None:
    text = _module(seed)
    source = cached("random", f"random{seed}.ll", [text], lambda output: output.write_text(text))
    bitcode = toolchain.assemble_ir(source)
    expected = reference_output(bitcode, floe.target).splitlines()
    actual = output_of(directly(floe, bitcode, work), floe.target, work).splitlines()
    for index, (right, given) in enumerate(zip(expected, actual, strict=True)):
        if given != right:
            raise Failure(f"@f{index} of {source} gives {given}, and through llc {right}")


def tests(_: Target) -> Iterator[Test]:
    for seed in range(1, _MODULES + 1):
        yield Test(str(seed), partial(_check, seed), is_long=seed > _QUICK_MODULES)
