"""Arithmetic, comparisons, conversions and intrinsics on floats and on vectors of them."""

import math
from collections.abc import Iterator, Sequence
from itertools import product

from crosstest.suites.ops.operation import (Operation, Shape, computed, elementwise, in_every_shape,
                                            intrinsic, uses_of_test)
from crosstest.suites.ops.types import F16, F32, F64, I1, I8, I16, I32, I64, I128, Type, integer
from crosstest.suites.ops.values import Input, edge_values, float_values, wrapped

_PREDICATES = ("false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge",
               "ult", "ule", "une", "uno", "true")
_SCALAR_PARTNERS = (I1, I8, I16, integer(24), I32, integer(33), I64, integer(96), I128)
_VECTOR_PARTNERS = (I1, I8, I16, I32, I64)


def arithmetic(t: Type) -> Iterator[Operation]:
    for opcode in ("fadd", "fsub", "fmul", "fdiv", "frem"):
        yield from in_every_shape(opcode, [t, t], t, f"%r = {opcode} {t} %a, %b")
        yield computed(f"{opcode}.self", [t], t, f"%r = {opcode} {t} %a, %a")
        for value in float_values(t, (0.0, 1.0, 2.0, 3.0)):
            name, literal = t.label(value), t.constant(value)
            yield computed(f"{opcode}.{name}", [t], t, f"%r = {opcode} {t} %a, {literal}")
            yield computed(f"{opcode}.left.{name}", [t], t, f"%r = {opcode} {t} {literal}, %a")
    yield from in_every_shape("fneg", [t], t, f"%r = fneg {t} %a")


def comparison(t: Type) -> Iterator[Operation]:
    for predicate in _PREDICATES:
        name, test = f"fcmp.{predicate}", f"%test = fcmp {predicate} {t} %a, "
        for shape in (Shape.REGISTER, Shape.MEMORY):
            yield from uses_of_test(name, [t, t], test + "%b", shape)
        yield from uses_of_test(f"{name}.zero", [t], test + "zeroinitializer")
        yield computed(f"{name}.select_swapped", [t, t], t,
                       f"{test}%b\n%r = select {t.mask} %test, {t} %b, {t} %a")
        word = t.of(I32)
        yield computed(f"{name}.select_integer", [t, t, word], word,
                       f"{test}%b\n%r = select {t.mask} %test, {word} %c, {word} zeroinitializer")


def _rounding_cases(source: Type, t: Type) -> Input:
    """Integers at and beside the ties of the float type, where rounding twice goes wrong."""
    tops = [top for top in (31, 32, 63, 64, source.bits - 1, source.bits)
            if t.precision < top <= source.bits]
    ties = ((1 << top - 1) + (odd << top - 1 - t.precision) + offset
            for top in tops for odd in (1, 3) for offset in (-1, 0, 1))
    return Input(source, wrapped(source, [*edge_values(source), *ties]))


def _near_limits(t: Type, to: Type) -> tuple[int, ...]:
    powers = (t.from_float(2.0**bits) for bits in (to.bits - 1, min(to.bits, 127)))
    near = [t.from_ordinal(t.ordinal(power) + step) | sign for power in powers
            for step in (-1, 0, 1) for sign in (0, t.sign_bit)]
    return wrapped(t, [*edge_values(t), *near])


def _that_fit(t: Type, values: Sequence[int], least: int, greatest: int) -> tuple[int, ...]:
    return tuple(value for value in values
                 if (real := t.exact(value)) is not None and least <= int(real) <= greatest)


def _beside_ties(t: Type, narrow: Type) -> Input:
    """Numbers that go wrong if they are rounded twice on their way to the narrower type."""
    ties = (t.ordinal(t.from_float(1 + odd * 2.0**-min(narrow.precision, 52))) for odd in (1, 3))
    near = (t.from_ordinal(tie + step) for tie in ties for step in (-1, 0, 1))
    return Input(t, wrapped(t, [*edge_values(t), *near]))


def conversions(t: Type) -> Iterator[Operation]:
    for narrow in (t.of(other) for other in (F16, F32, F64) if other.bits < t.bits):
        yield from in_every_shape(f"fpext.{narrow.name}", [narrow], t,
                                  f"%r = fpext {narrow} %a to {t}")
        yield from in_every_shape(f"fptrunc.{narrow.name}", [_beside_ties(t, narrow)], narrow,
                                  f"%r = fptrunc {t} %a to {narrow}")
    if t in (F32, F64):
        yield computed("convert.to.fp16", [_beside_ties(t, F16)], F16, intrinsic(
            "convert.to.fp16", I16, f"{t} %a", into="%bits") + "\n%r = bitcast i16 %bits to half")
        yield computed("convert.from.fp16", [I16], t, intrinsic("convert.from.fp16", t, "i16 %a"))
    for partner in map(t.of, _VECTOR_PARTNERS if t.lanes else _SCALAR_PARTNERS):
        ranges = {"si": (-partner.sign_bit, partner.sign_bit - 1), "ui": (0, partner.ones)}
        for sign, limits in ranges.items():
            fitting = Input(t, _that_fit(t, _near_limits(t, partner), *limits))
            for shape in (Shape.REGISTER, Shape.MEMORY):
                yield computed(f"{sign}tofp.{partner.name}", [_rounding_cases(partner, t)], t,
                               f"%r = {sign}tofp {partner} %a to {t}", shape)
                yield computed(f"fpto{sign}.{partner.name}", [fitting], partner,
                               f"%r = fpto{sign} {t} %a to {partner}", shape)


def saturating_conversions(t: Type) -> Iterator[Operation]:
    for to in map(t.of, _VECTOR_PARTNERS if t.lanes else _SCALAR_PARTNERS):
        for name in ("fptosi.sat", "fptoui.sat"):
            yield computed(f"{name}.{to.name}", [Input(t, _near_limits(t, to))], to,
                           intrinsic(name, to, f"{t} %a"))


def _not_both_zero(t: Type, values: Sequence[int]) -> bool:
    """minnum and maxnum may return either of two zeros."""
    return any(t.ordinal(value) != 0 for value in values)


def intrinsics(t: Type) -> Iterator[Operation]:
    for name in ("fabs", "sqrt"):
        yield from in_every_shape(name, [t], t, intrinsic(name, t, f"{t} %a"))
    for name in ("floor", "ceil", "trunc", "rint", "nearbyint", "round"):
        yield elementwise(name, [t])
    yield from in_every_shape("copysign", [t, t], t, intrinsic("copysign", t, f"{t} %a", f"{t} %b"))
    for name in ("minnum", "maxnum"):
        yield elementwise(name, [t, t], _not_both_zero)
    # fmuladd may or may not be fused, so its products must be exact.
    exact = Input(t, float_values(t, (0.0, 0.5, 3.0, 100.0, math.inf)))
    yield elementwise("fmuladd", [exact, exact, exact])
    for name, negated in product(("fma", "fmuladd"), ("a", "b", "c", "ab", "ac")):
        negations = "".join(f"%{x}.negated = fneg {t} %{x}\n" for x in negated)
        operands = (f"{t} %{x}{'.negated' * (x in negated)}" for x in "abc")
        body = negations + intrinsic(name, t, *operands)
        for shape in (Shape.REGISTER, Shape.MEMORY):
            yield computed(f"{name}.negated_{negated}", [exact] * 3, t, body, shape)
    # llc-19 rounds a half's fma twice; cases/half_fma.ll has the right answer.
    yield elementwise("fma", [exact] * 3 if t.bits == 16 else [t] * 3)

    least_normal = 1 << t.precision - 1
    ordinals = (1, least_normal - 1, least_normal, t.infinite_ordinal + 1)
    borders = (*map(t.from_ordinal, ordinals), t.ones)
    classes = Input(t, wrapped(t, [*edge_values(t), *borders, *(v | t.sign_bit for v in borders)]))
    for mask in (*(1 << bit for bit in range(10)), 0x3, 0x60, 0x90, 0x108, 0x1f8, 0x204, 0x207):
        yield computed(f"is.fpclass.{mask:#x}", [classes], t.mask,
                       intrinsic("is.fpclass", t.mask, f"{t} %a", f"i32 {mask}"))
