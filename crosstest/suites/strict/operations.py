"""The constrained operations on a type, with their operands and what they must give."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial

from crosstest.suites.ops.types import I1, I8, I32, I64, I128, Type, integer
from crosstest.suites.ops.values import edge_values, float_values, seeded, wrapped
from crosstest.suites.strict import ieee
from crosstest.suites.strict.ieee import Mode, Outcome, Real, Unit

_PREDICATES = ("oeq", "ogt", "oge", "olt", "ole", "one", "ord",
               "ueq", "ugt", "uge", "ult", "ule", "une", "uno")
_PARTNERS = (I1, I8, I32, integer(33), I64, integer(96), I128, integer(200))
_WHOLE_ROUNDINGS: dict[str, ieee.Rounding] = {
    "floor": math.floor, "ceil": math.ceil, "trunc": math.trunc, "roundeven": round,
    "round": ieee.away_from_ties}
_SUMS = 150


@dataclass(frozen=True)
class Operation:
    name: str
    operand: Type
    result: Type
    # Defines %r from %a, %b and %c.
    body: str
    # One lane's operands, for each trial.
    trials: Sequence[tuple[int, ...]]
    # Takes a unit for the result's type, and the operands as Reals or as bits.
    model: Callable[..., Outcome]
    modes: Sequence[Mode] = tuple(Mode)


def _call(name: str, t: Type, result: Type, operands: str, *metadata: str) -> str:
    arguments = [*(f"{t} %{x}" for x in operands),
                 *(f'metadata !"{text}"' for text in (*metadata, "fpexcept.strict"))]
    return f"%r = call {result} @llvm.experimental.constrained.{name}({', '.join(arguments)})"


def _with_signs(t: Type, ordinals: Iterable[int]) -> list[int]:
    return [t.from_ordinal(ordinal) | sign for ordinal in ordinals for sign in (0, t.sign_bit)]


def _specials(t: Type) -> tuple[int, ...]:
    signalling = t.from_ordinal(t.infinite_ordinal + 1)
    return (*float_values(t, (0.0, 1.0, math.inf)), t.from_float(math.nan), signalling)


def _numbers(t: Type) -> tuple[int, ...]:
    extremes = _with_signs(t, (1, 1 << t.precision - 1, t.infinite_ordinal - 1))
    return (*_specials(t), *extremes, t.from_float(0.1), t.from_float(-3.0))


def _around(t: Type, numbers: Iterable[Fraction]) -> list[tuple[int]]:
    """The floats at and beside these positive numbers, and the usual ones, with both signs."""
    unit = Unit(t.scalar, Mode.ZERO, False)
    ordinals = (t.ordinal(unit.encode(Real(False, number))[0] or 0) for number in numbers)
    near = (max(ordinal + step, 0) for ordinal in ordinals for step in (-1, 0, 1))
    return [(x,) for x in wrapped(t, [*_numbers(t), *_with_signs(t, near)])]


def _arithmetic(t: Type) -> Iterator[Operation]:
    def operation(name: str, trials: Sequence[tuple[int, ...]], model: Callable[..., Outcome],
                  *metadata: str) -> Operation:
        body = _call(name, t, t, "abc"[:len(trials[0])], *metadata)
        return Operation(name, t, t, body, trials, model)

    pairs = list(itertools.product(_numbers(t), repeat=2))
    for name in ("fadd", "fsub", "fmul", "fdiv"):
        yield operation(name, pairs, getattr(Unit, name), "round.dynamic")
    fractions = _around(t, map(Fraction, (0.5, 1.5, 2.5, 9, 2**(t.precision - 1))))
    for name in ("sqrt", "rint", "nearbyint"):
        yield operation(name, fractions, getattr(Unit, name), "round.dynamic")
    for name, rounding in _WHOLE_ROUNDINGS.items():
        yield operation(name, fractions, partial(Unit.to_whole, rounding=rounding))
    for name in ("minnum", "maxnum", "minimum", "maximum"):
        yield replace(operation(name, pairs, partial(Unit.extreme, name=name)), modes=[Mode.DOWN])

    # Whether zero times infinity is invalid beside a quiet NaN is the processor's choice.
    addends = [x for x in _numbers(t) if x != t.from_float(math.nan)]
    noise = seeded(t.bits)
    yield operation("fma", [(*noise.choice(pairs), noise.choice(addends)) for _ in range(_SUMS)],
                    Unit.fma, "round.dynamic")
    # It may or may not be fused, so its products are exact.
    factors = float_values(t, (0.0, 3.0))
    yield operation("fmuladd", list(itertools.product(factors, factors, addends)), Unit.fma,
                    "round.dynamic")


def _comparisons(t: Type) -> Iterator[Operation]:
    """As a value, and as the condition of a select between the operands, which tempts minss."""
    pairs = list(itertools.product(_specials(t), repeat=2))
    for name, predicate in itertools.product(("fcmp", "fcmps"), _PREDICATES):
        call = _call(name, t, t.mask, "ab", predicate).replace("%r", "%test", 1)
        body = (f"{call}\n%picked = select {t.mask} %test, {t} %a, {t} %b\n"
                f"store volatile {t} %picked, ptr %pc, align 1\n"
                f"%r = zext {t.mask} %test to {t.of(I8)}")
        yield Operation(f"{name}.{predicate}", t, t.of(I8), body, pairs, partial(
            lambda predicate, signals, _, x, y: ieee.compare(predicate, signals, x, y),
            predicate, name == "fcmps"), [Mode.NEAREST])


def _integer_conversions(t: Type, partner: Type) -> Iterator[Operation]:
    limits = (Fraction(1 << bits) + step for bits in (partner.bits - 1, partner.bits)
              for step in (-1, 0, 1))
    reals = _around(t, [*filter(None, limits), Fraction(1, 2), Fraction(5, 2), Fraction(2**40)])
    ties = ((1 << top) + (odd << top - t.precision) + offset
            for top in (15, 31, 32, 63, 64, partner.bits - 2, partner.bits - 1)
            if t.precision <= top < partner.bits for odd in (1, 3) for offset in (-1, 0, 1))
    integers = wrapped(partner, [*edge_values(partner), *(x * s for x in ties for s in (1, -1))])
    for sign in "su":
        name = f"fpto{sign}i"
        yield Operation(f"{name}.{partner.name}", t, partner, _call(name, t, partner, "a"), reals,
                        partial(lambda signed, _, x: ieee.to_integer(partner.scalar, signed, x),
                                sign == "s"), [Mode.NEAREST, Mode.DOWN])
        if t.bits <= 64 or partner.bits <= 128:
            name = f"{sign}itofp"
            yield Operation(f"{name}.{partner.name}", partner, t,
                            _call(name, partner, t, "a", "round.dynamic"), [(x,) for x in integers],
                            partial(Unit.from_integer, source=partner, is_signed=sign == "s"))


def _float_conversions(t: Type, narrow: Type) -> Iterator[Operation]:
    yield Operation(f"fpext.{narrow.name}", narrow, t, _call("fpext", narrow, t, "a"),
                    [(x,) for x in _numbers(narrow)], Unit.encode, [Mode.DOWN])
    ulp = Fraction(2)**(1 - narrow.precision)
    least, greatest = Fraction(2)**(1 - narrow.bias), Fraction(2)**narrow.bias
    borders = [1 + ulp / 2, 1 + 3 * ulp / 2, *(greatest * (2 - ulp * k / 2) for k in (0, 1, 2)),
               *(least * share for share in (ulp / 2, ulp, 1 - ulp / 2, 1 - ulp / 4)), least]
    yield Operation(f"fptrunc.{narrow.name}", t, narrow,
                    _call("fptrunc", t, narrow, "a", "round.dynamic"), _around(t, borders),
                    Unit.encode)


def operations(t: Type, floats: Iterable[Type]) -> Iterator[Operation]:
    """`floats` are all those of the target."""
    yield from _arithmetic(t)
    yield from _comparisons(t)
    for partner in (I32, I64) if t.lanes else _PARTNERS:
        yield from _integer_conversions(t, t.of(partner))
    for narrow in floats:
        if narrow.bits < t.bits:
            yield from _float_conversions(t, t.of(narrow))
