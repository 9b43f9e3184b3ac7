"""IEEE 754's operations, in exact arithmetic. Floats are their bit patterns.

llc is no reference here: its own expansions and helpers raise the wrong exceptions.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum, IntFlag
from fractions import Fraction
from functools import cache

from crosstest.suites.ops.types import Type


class Mode(IntEnum):
    """As llvm.set.rounding numbers them."""
    ZERO, NEAREST, UP, DOWN = range(4)


class Raised(IntFlag):
    """As driver.c numbers them."""
    NOTHING, INVALID, DIVISION, OVERFLOW, UNDERFLOW, INEXACT = 0, 1, 2, 4, 8, 16


# A result and its exceptions. A float's None is a quiet NaN, and an integer's is any number.
Outcome = tuple[int | None, Raised]
INVALID: Outcome = (None, Raised.INVALID)

Rounding = Callable[[Fraction], int]
ROUNDINGS: dict[Mode, Rounding] = {Mode.ZERO: math.trunc, Mode.NEAREST: round, Mode.UP: math.ceil,
                                   Mode.DOWN: math.floor}


def away_from_ties(x: Fraction) -> int:
    return math.trunc(x + Fraction(1 if x > 0 else -1, 2))


@dataclass(frozen=True)
class Real:
    """A float, taken apart. What is not finite has no value."""
    is_negative: bool
    value: Fraction | None
    is_nan: bool = False
    is_signalling: bool = False

    @property
    def order(self) -> Fraction | float:
        return self.value if self.value is not None else -math.inf if self.is_negative else math.inf

    def negated(self) -> "Real":
        value = None if self.value is None else -self.value
        return Real(not self.is_negative, value, self.is_nan, self.is_signalling)


@cache
def decode(t: Type, bits: int) -> Real:
    is_nan = t.ordinal(bits) > t.infinite_ordinal
    is_quiet = t.ordinal(bits) >> t.precision - 2 & 1
    return Real(bits >= t.sign_bit, t.exact(bits), is_nan, is_nan and not is_quiet)


def nan_among(*operands: Real) -> Outcome | None:
    if not any(x.is_nan for x in operands):
        return None
    return INVALID if any(x.is_signalling for x in operands) else (None, Raised.NOTHING)


def compare(predicate: str, signals: bool, x: Real, y: Real) -> Outcome:
    if nan := nan_among(x, y):
        return int(predicate[0] == "u"), Raised.INVALID if signals else nan[1]
    a, b = x.order, y.order
    holds = {"eq": a == b, "gt": a > b, "ge": a >= b, "lt": a < b, "le": a <= b, "ne": a != b,
             "rd": True, "no": False}
    return int(holds[predicate[1:]]), Raised.NOTHING


def to_integer(to: Type, is_signed: bool, x: Real, rounding: Rounding = math.trunc) -> Outcome:
    least = -to.sign_bit if is_signed else 0
    if x.value is None or not least <= (whole := rounding(x.value)) <= least + to.ones:
        return INVALID
    return whole & to.ones, Raised.NOTHING if whole == x.value else Raised.INEXACT


@dataclass(frozen=True)
class Unit:
    """The operations that give a float of one type, in one mode."""
    type: Type
    mode: Mode
    # The standard leaves it to the processor whether a number is tiny before or after rounding.
    is_tiny_before_rounding: bool

    def encode(self, x: Real) -> Outcome:
        t = self.type
        sign = t.sign_bit if x.is_negative else 0
        if not x.value:
            return nan_among(x) or (sign | t.from_ordinal(t.infinite_ordinal * (x.value is None)),
                                    Raised.NOTHING)
        value, point, least = x.value, t.precision - 1, 1 - t.bias
        exponent = value.numerator.bit_length() - value.denominator.bit_length()
        exponent -= abs(value) < Fraction(2)**exponent

        def in_units(exponent: int) -> Fraction:
            return value * Fraction(2)**(point - exponent)

        rounding, exact = ROUNDINGS[self.mode], in_units(max(exponent, least))
        units = rounding(exact)
        ordinal = (max(exponent, least) - least << point) + abs(units)
        if ordinal >= t.infinite_ordinal:
            rounds_away = abs(rounding(Fraction(-3 if sign else 3, 4)))
            return (sign | t.from_ordinal(t.infinite_ordinal - 1 + rounds_away),
                    Raised.OVERFLOW | Raised.INEXACT)
        if units == exact:
            return sign | t.from_ordinal(ordinal), Raised.NOTHING
        if not self.is_tiny_before_rounding:
            exponent += abs(rounding(in_units(exponent))) >> t.precision
        underflow = Raised.UNDERFLOW if exponent < least else Raised.NOTHING
        return sign | t.from_ordinal(ordinal), Raised.INEXACT | underflow

    def from_integer(self, bits: int, source: Type, is_signed: bool) -> Outcome:
        number = source.signed(bits) if is_signed else bits
        return self.encode(Real(number < 0, Fraction(number)))

    def fadd(self, x: Real, y: Real) -> Outcome:
        if nan := nan_among(x, y):
            return nan
        agree = x.is_negative == y.is_negative
        if x.value is None:
            return INVALID if y.value is None and not agree else self.encode(x)
        if y.value is None:
            return self.encode(y)
        total = x.value + y.value
        if_zero = x.is_negative if agree else self.mode == Mode.DOWN
        return self.encode(Real(total < 0 if total else if_zero, total))

    def fsub(self, x: Real, y: Real) -> Outcome:
        return self.fadd(x, y.negated())

    @staticmethod
    def _product(x: Real, y: Real) -> Real:
        if x.is_nan or y.is_nan:
            return Real(False, None, True, x.is_signalling or y.is_signalling)
        if x.value is None or y.value is None:
            is_invalid = 0 in (x.value, y.value)
            return Real(x.is_negative != y.is_negative, None, is_invalid, is_invalid)
        return Real(x.is_negative != y.is_negative, x.value * y.value)

    def fmul(self, x: Real, y: Real) -> Outcome:
        return self.encode(self._product(x, y))

    def fma(self, x: Real, y: Real, z: Real) -> Outcome:
        return self.fadd(self._product(x, y), z)

    def fdiv(self, x: Real, y: Real) -> Outcome:
        inverse = Fraction(0) if y.value is None else 1 / y.value if y.value else None
        bits, raised = self.fmul(x, y if y.is_nan else Real(y.is_negative, inverse))
        return bits, Raised.DIVISION if x.value and y.value == 0 else raised

    def sqrt(self, x: Real) -> Outcome:
        if not x.is_nan and x.order < 0:
            return INVALID
        if not x.value:
            return self.encode(x)
        # Far more bits than the type has, and half a unit for any that are left.
        scale = x.value.denominator << 256
        square = x.value * scale * scale
        root = math.isqrt(int(square))
        return self.encode(Real(False, Fraction(2 * root + (root * root != square), 2 * scale)))

    def to_whole(self, x: Real, rounding: Rounding) -> Outcome:
        if x.value is None:
            return self.encode(x)
        return self.encode(Real(x.is_negative, Fraction(rounding(x.value))))

    def nearbyint(self, x: Real) -> Outcome:
        return self.to_whole(x, ROUNDINGS[self.mode])

    def rint(self, x: Real) -> Outcome:
        bits, raised = self.nearbyint(x)
        return bits, Raised.INEXACT if x.value and x.value.denominator != 1 else raised

    def extreme(self, x: Real, y: Real, name: str) -> Outcome:
        if name in ("minnum", "maxnum") and not x.is_signalling and not y.is_signalling:
            x, y = y if x.is_nan else x, x if y.is_nan else y
        pick = min if name.startswith("min") else max
        return nan_among(x, y) or self.encode(
            pick(x, y, key=lambda real: (real.order, not real.is_negative)))
