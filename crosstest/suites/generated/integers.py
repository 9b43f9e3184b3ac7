"""Integer expressions in C. Each knows its bounds, so signed operations are used where they fit."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import add, mul, sub
from random import Random


@dataclass(frozen=True)
class Int:
    bits: int
    is_signed: bool

    def __str__(self) -> str:
        if self.bits in (8, 16, 32, 64):
            return f"{'' if self.is_signed else 'u'}int{self.bits}_t"
        return f"{'' if self.is_signed else 'unsigned '}_BitInt({self.bits})"

    @property
    def least(self) -> int:
        return -(1 << self.bits - 1) if self.is_signed else 0

    @property
    def most(self) -> int:
        return self.least + (1 << self.bits) - 1

    def wrap(self, number: int) -> int:
        return (number - self.least) % (1 << self.bits) + self.least

    def holds(self, *numbers: int) -> bool:
        return all(self.least <= number <= self.most for number in numbers)

    def literal(self, number: int) -> str:
        return f"({self}){number}" if abs(number) < 2**31 else f"({self}){number % 2**64:#x}"

    def edge(self, rng: Random) -> int:
        """A number that is small, or near a power of two."""
        near = rng.choice([0, 0, 0, self.least, self.most, 1 << rng.randrange(self.bits)])
        return self.wrap(near + rng.choice([0, 0, 1, -1, rng.randint(-4, 12)]))


INTS = [Int(bits, is_signed) for bits in (8, 16, 32, 64) for is_signed in (True, False)]
BYTE, INT, UNSIGNED = Int(8, False), Int(32, True), Int(32, False)
_PROMOTED = [INT, INT, UNSIGNED, UNSIGNED, Int(64, True), Int(64, False)]
RELATIONS = ("<", "<=", ">", ">=", "==", "!=")


@dataclass(frozen=True)
class Value:
    text: str
    least: int
    most: int

    def __str__(self) -> str:
        return self.text

    def to(self, kind: Int) -> "Value":
        text = f"({kind}){self}"
        fits = kind.holds(self.least, self.most)
        return Value(text, self.least, self.most) if fits else any_of(kind, text)


def any_of(kind: Int, text: str) -> Value:
    return Value(text, kind.least, kind.most)


@dataclass
class Expressions:
    """Makes them of the operands that `leaf` gives. None has a side effect."""
    rng: Random
    leaf: Callable[[], Value]
    # If given, they are computed in this type, with the operations that vectors have.
    lanes: Int | None = None

    def value(self, depth: int) -> Value:
        rng = self.rng
        if depth <= 0:
            return self.leaf()
        kind = self.lanes or rng.choice(_PROMOTED)
        forms = [self._arithmetic] * 3 + [self._bitwise] * 2 + [self._shift, self._choice]
        if self.lanes is None:
            forms += [self._division, self._builtin, self._round_trip]
        result = rng.choice(forms)(kind, self.value(rng.randrange(depth)).to(kind), depth - 1)
        return result.to(rng.choice(INTS)) if rng.random() < 0.15 else result

    def condition(self, depth: int) -> str:
        rng = self.rng
        if depth > 0 and rng.random() < 0.3:
            first, second = self.condition(depth - 1), self.condition(depth - 1)
            return f"({rng.choice(['', '!'])}{first} {rng.choice(['&&', '||', '&', '|'])} {second})"
        kind = self.lanes or rng.choice(_PROMOTED)
        left = self.value(rng.randint(0, depth)).to(kind)
        if rng.random() < 0.15:  # Its outcome depends on whether the operation wraps.
            return f"({self._arithmetic(kind, left, 0)} {rng.choice(RELATIONS)} {left})"
        near = kind.wrap(rng.choice([left.least, left.most]) + rng.randint(-1, 1))
        right = kind.literal(near) if rng.random() < 0.2 else self._operand(kind, depth - 1)
        return f"({left} {rng.choice(RELATIONS)} {right})"

    def _operand(self, kind: Int, depth: int) -> Value:
        if self.rng.random() < 0.6:
            return self.value(self.rng.randint(0, max(depth, 0))).to(kind)
        number = kind.wrap(self.rng.choice(INTS).edge(self.rng))
        return Value(kind.literal(number), number, number)

    def _arithmetic(self, kind: Int, a: Value, depth: int) -> Value:
        sign, operation = self.rng.choice([("+", add), ("+", add), ("-", sub), ("*", mul)])
        b = self._operand(kind, depth)
        ends = [operation(x, y) for x in (a.least, a.most) for y in (b.least, b.most)]
        if kind.holds(*ends):
            return Value(f"({a} {sign} {b})", min(ends), max(ends))
        unsigned = Int(kind.bits, False)
        return any_of(kind, f"({kind})(({unsigned}){a} {sign} ({unsigned}){b})")

    def _bitwise(self, kind: Int, a: Value, depth: int) -> Value:
        sign, b = self.rng.choice("&&|^"), self._operand(kind, depth)
        text = f"({a} {sign} {b})"
        return Value(text, 0, b.most) if sign == "&" and b.least >= 0 else any_of(kind, text)

    def _shift(self, kind: Int, a: Value, depth: int) -> Value:
        rng = self.rng
        count = str(rng.choice([1, 2, 7, 8, 16, kind.bits - 1, rng.randrange(kind.bits)]))
        if rng.random() < 0.2:
            count = f"({self.value(depth)} & {kind.bits - 1})"
        if rng.random() < 0.6:
            return Value(f"({a} >> {count})", min(a.least, 0), max(a.most, 0))
        return any_of(kind, f"({kind})(({Int(kind.bits, False)}){a} << {count})")

    def _choice(self, kind: Int, a: Value, depth: int) -> Value:
        b = self._operand(kind, depth)
        condition = self.rng.choice([self.condition(depth), f"{a} < {b}", f"{a} >= {b}"])
        return Value(f"({condition} ? {a} : {b})", min(a.least, b.least), max(a.most, b.most))

    def _division(self, kind: Int, a: Value, depth: int) -> Value:
        """The guarded ones trap if they are speculated. No spaces mark the guard as a condition."""
        sign = self.rng.choice("/%")
        if self.rng.random() < 0.6:
            text = f"({a} {sign} {self.rng.choice([1, 2, 3, 4, 7, 8, 10, 256, 1000])})"
        else:
            b = self.value(depth).to(kind)
            text = f"({b}>0 ? {a} {sign} {b} : 0)"
        return Value(text, min(a.least, 0), max(a.most, 0))

    def _round_trip(self, kind: Int, a: Value, depth: int) -> Value:
        """It gives `a` back, unless the first step wraps or loses bits."""
        there, back = self.rng.choice([("*", "/"), ("<<", ">>"), ("+", "-"), (">>", "<<")])
        step, wide = self.rng.choice([1, 2, 3, 4, 8, 24]), self.rng.choice([kind, *_PROMOTED])
        text = f"({wide})({kind})(({Int(kind.bits, False)}){a} {there} {step})"
        if back in ("-", "<<"):
            text = f"({Int(wide.bits, False)}){text}"
        return any_of(wide, f"({wide})({text} {back} {step})")

    def _builtin(self, kind: Int, a: Value, depth: int) -> Value:
        rng, bits = self.rng, kind.bits
        suffix, b = "ll" if bits == 64 else "", self._operand(kind, depth)
        return rng.choice([
            Value(f"__builtin_popcount{suffix}({a})", 0, bits),
            Value(f"({a} ? __builtin_{rng.choice(['clz', 'ctz'])}{suffix}({a}) : {bits})", 0, bits),
            Value(f"__builtin_expect({self.condition(depth)}, {rng.randrange(2)})", 0, 1),
            any_of(kind, f"({kind})__builtin_bswap{bits}({a})"),
            any_of(kind, f"({kind})__builtin_rotateleft{bits}({a}, {b})"),
            any_of(kind, f"({a} < 0 ? ({kind})-({Int(bits, False)}){a} : {a})"),
            any_of(kind, f"({{ {kind} r; __builtin_{rng.choice(['add', 'sub', 'mul'])}_overflow"
                         f"({a}, {b}, &r) ? ({kind})9 : r; }})"),
        ])
