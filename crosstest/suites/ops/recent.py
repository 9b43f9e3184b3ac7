"""Rare intrinsics, some of which only the newest LLVM knows."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from crosstest.suites.ops.operation import Operation, computed, elementwise, intrinsic, on_memory
from crosstest.suites.ops.types import F16, F32, F64, I1, I8, I16, I32, I64, Kind, Type, integer
from crosstest.suites.ops.values import Input, float_values, raw_bytes

LLVM = 22


def _defined_as(operation: Operation, definition: str) -> Operation:
    """For an intrinsic that llc miscompiles or crashes on. Only the loads and the store stay."""
    *lines, store = operation.body.splitlines()
    kept = [line for line in lines if re.match(r"%[abc](\.dirty)? =", line)]
    widening = [line for line in lines if line.startswith("%r.wide =")]
    return replace(operation, equivalent="\n".join([*kept, definition, *widening, store]))


def _is_defined(name: str, scale: int, t: Type, values: Sequence[int]) -> bool:
    x, y = map(t.signed, values) if name[0] == "s" else values
    if "div" in name and y == 0:
        return False
    result = (x << scale) // y if "div" in name else x * y >> scale
    least = -t.sign_bit if name[0] == "s" else 0
    return name.endswith("sat") or least <= result <= least + t.ones


def fixed_point(t: Type) -> Iterator[Operation]:
    for name in (f"{op}.fix{sat}" for op in ("smul", "umul", "sdiv", "udiv")
                 for sat in ("", ".sat")):
        # llc crashes where it would need to divide more than 128 bits.
        greatest = t.bits - (2 if name == "sdiv.fix.sat" and t.bits == 64 else 1)
        for scale in (0, t.bits // 2, greatest):
            operation = computed(f"{name}.{scale}", [t, t], t,
                                 intrinsic(name, t, f"{t} %a", f"{t} %b", f"i32 {scale}"),
                                 domain=partial(_is_defined, name, scale))
            if (name, t) == ("umul.fix.sat", I64):
                operation = _defined_as(operation, f"""%x = zext i64 %a to i128
                    %y = zext i64 %b to i128
                    %product = mul i128 %x, %y
                    %scaled = lshr i128 %product, {scale}
                    %clamped = call i128 @llvm.umin(i128 %scaled, i128 {t.ones})
                    %r = trunc i128 %clamped to i64""")
            yield operation
    yield elementwise("clmul", [t, t])


def shuffles(t: Type) -> Iterator[Operation]:
    yield elementwise("vector.reverse", [t])
    for side in ("left", "right"):
        for count in sorted({0, 1, t.lanes - 1}):
            yield computed(f"splice.{side}.{count}", [t, t], t, intrinsic(
                f"vector.splice.{side}", t, f"{t} %a", f"{t} %b", f"i32 {count}"))
    whole, pair = t.times(2 * t.lanes), f"{{{t}, {t}}}"
    yield elementwise("vector.interleave2", [t, t], result=whole)
    split = intrinsic("vector.deinterleave2", pair, f"{whole} %a", into="%both")
    for k in range(2):
        yield computed(f"deinterleave2.{k}", [whole], t,
                       f"{split}\n%r = extractvalue {pair} %both, {k}")
    yield elementwise("experimental.vector.compress", [t, t.mask, t])
    last = elementwise("experimental.vector.extract.last.active", [t, t.mask, t.scalar],
                       result=t.scalar)
    picks = ["%c", *(f"%pick{i}" for i in range(t.lanes - 1)), "%r"]
    yield _defined_as(last, "\n".join(f"""%on{i} = extractelement {t.mask} %b, i32 {i}
        %lane{i} = extractelement {t} %a, i32 {i}
        {picks[i + 1]} = select i1 %on{i}, {t.scalar} %lane{i}, {t.scalar} {picks[i]}"""
                                      for i in range(t.lanes)))
    # The lanes may be added in any order, and end up in any lane.
    is_float = t.kind == Kind.FLOAT
    terms = t.times(4 * t.lanes)
    values = float_values(t, (1.0, 2.0, 100.0)) if is_float else Input.of(t).values
    add, start = ("fadd", [f"{t.scalar} 0.0"]) if is_float else ("add", [])
    operands = [Input(t, values), Input(terms, values)]
    total = computed("partial.reduce", operands, t.scalar, "\n".join([
        intrinsic(f"vector.partial.reduce.{add}", t, f"{t} %a", f"{terms} %b", into="%part"),
        intrinsic(f"vector.reduce.{add}", t.scalar, *start, f"{t} %part")]))
    yield _defined_as(total, "\n".join([
        intrinsic(f"vector.reduce.{add}", t.scalar, *start, f"{t} %a", into="%x"),
        intrinsic(f"vector.reduce.{add}", t.scalar, *start, f"{terms} %b", into="%y"),
        f"%r = {add} {t.scalar} %x, %y"]))
    if not is_float:
        yield computed("stepvector", [], t, intrinsic("stepvector", t))
        few, needles = (0, 1, 5, t.ones), t.times(2)
        match = elementwise("experimental.vector.match",
                            [Input(t, few), Input(needles, few), t.mask], result=t.mask)
        tests = (f"""%needle{i} = shufflevector {needles} %b, {needles} poison,
                {t.of(I32)} splat (i32 {i})
            %is{i} = icmp eq {t} %a, %needle{i}""" for i in range(2))
        yield _defined_as(match, "\n".join([*tests, f"%either = or {t.mask} %is0, %is1",
                                            f"%r = and {t.mask} %either, %c"]))


def masks() -> Iterator[Operation]:
    for mask in map(I1.times, (2, 4, 8, 16)):
        for t in (I8, I32, I64):
            yield computed(f"active.{mask.name}.{t.name}", [t, t], mask,
                           intrinsic("get.active.lane.mask", mask, f"{t} %a", f"{t} %b"))
    for t in (I32, I64):
        yield computed(f"length.{t.name}", [t], I32, intrinsic(
            "experimental.get.vector.length", I32, f"{t} %a", "i32 8", "i1 false"))


def histograms() -> Iterator[Operation]:
    choices = Input(I8.times(4), tuple(range(8)))
    for update in ("add", "uadd.sat", "umax", "umin"):
        yield on_memory(update, [raw_bytes(16), choices, I32], None, f"""
            %choices = load <4 x i8>, ptr %pb
            %mask = trunc <4 x i8> %choices to <4 x i1>
            %indices = lshr <4 x i8> %choices, splat (i8 1)
            %buckets = getelementptr i32, ptr %pa, <4 x i8> %indices
            %amount = load i32, ptr %pc
            call void @llvm.experimental.vector.histogram.{update}(<4 x ptr> %buckets, i32 %amount,
                <4 x i1> %mask)""")


def halves() -> Iterator[Operation]:
    finite = Input(F16, float_values(F16, (0.0, 2.0**-24, 0.1, 1.0, 2.5, 255.5)))
    for name, second in (("frexp", I32), ("modf", F16), ("sincos", F16)):
        pair = f"{{half, {second}}}"
        call = intrinsic(name, pair, "half %a", into="%pair")
        for k, result in enumerate((F16, second)):
            operation = computed(f"{name}.{k}", [finite], result,
                                 f"{call}\n%r = extractvalue {pair} %pair, {k}")
            yield operation if name != "modf" else _defined_as(operation, f"""
                %x = fpext half %a to float
                %pair = call {{float, float}} @llvm.modf(float %x)
                %part = extractvalue {{float, float}} %pair, {k}
                %r = fptrunc float %part to half""")


def modules() -> Iterator[tuple[str, Callable[[], Iterable[Operation]]]]:
    for t in (I8, I16, integer(24), I32, I64, I32.times(4)):
        yield f"fixed-point/{t.name}", partial(fixed_point, t)
    for t in (I8.times(16), I32.times(4), I64.times(2), F32.times(4), F64.times(2)):
        yield f"shuffle/{t.name}", partial(shuffles, t)
    for generator in (masks, histograms, halves):
        yield generator.__name__, generator
