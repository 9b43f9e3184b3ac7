"""Arithmetic, comparisons, casts and intrinsics on integers and on vectors of them."""

from collections.abc import Iterator, Sequence
from itertools import product

from crosstest.suites.ops.operation import (BRANCH_ON_TEST, Operation, Shape, computed, elementwise,
                                            in_every_shape, intrinsic, resize, uses_of_test)
from crosstest.suites.ops.types import (I1, I8, I16, I32, I64, I128, INTEGERS, MACHINE_INTEGERS,
                                        Kind, Type, integer)
from crosstest.suites.ops.values import Input, edge_values, seeded, shift_counts, wrapped

_PLAIN = ("add", "sub", "mul", "and", "or", "xor")
_SHIFTS = ("shl", "lshr", "ashr")
_DIVISIONS = ("udiv", "urem", "sdiv", "srem")
_PREDICATES = ("eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle")

# Either side of each immediate field's limit, and the masks that are extensions in disguise.
_IMMEDIATES = (0, 1, -1, 127, 128, -128, -129, 255, 0xffff, 0xff00, 2**31 - 1, 2**31, -2**31,
               2**32 - 1, 2**32, -2**32, 2**64, 0x123456789abcdef01)
# Those that an address mode, or a shift and an add, can do.
_MULTIPLIERS = (2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 15, 17, 24, 25, 31, 45, 81, 1000, -2, -3, -8, -9)
# 7 and 19 need a magic number one bit too wide; 14 and 28 avoid that by shifting first.
_DIVISORS = (1, 2, 3, 7, 10, -1, -3, -4, 5, 6, 8, 14, 19, 28, 60, 100, 127, 255, 641, 1000, 4096,
             86400, 1000000007, 2**31, 2**32 - 1, 2**32, 2**32 + 1, 10**18, -2, -7, -1000)


def _extremes(t: Type) -> tuple[int, ...]:
    return (t.sign_bit, t.sign_bit - 1, t.sign_bit + 1)


def _constants(t: Type, values: Sequence[int], few: int) -> tuple[int, ...]:
    """All the values for the types that have special cases for them, else the first few."""
    thorough = t in MACHINE_INTEGERS or t == I128
    return wrapped(t, [*(values if thorough else values[:few]), *_extremes(t)])


def _unsigned_division(t: Type, values: Sequence[int]) -> bool:
    return values[1] != 0


def _signed_division(t: Type, values: Sequence[int]) -> bool:
    return values[1] != 0 and tuple(values) != (t.sign_bit, t.ones)


def _right_operand(opcode: str, t: Type) -> Input:
    return Input(t, shift_counts(t)) if opcode in _SHIFTS else Input.of(t)


def arithmetic(t: Type) -> Iterator[Operation]:
    for opcode in _PLAIN + _SHIFTS:
        operands = [Input.of(t), _right_operand(opcode, t)]
        yield from in_every_shape(opcode, operands, t, f"%r = {opcode} {t} %a, %b")
        yield computed(f"{opcode}.operands_live_on", operands, t,
                       f"%x = {opcode} {t} %a, %b\n%y = mul {t} %x, %a\n%r = sub {t} %y, %b")
        yield computed(f"{opcode}.sext", operands, t.container,
                       f"%x = {opcode} {t} %a, %b\n" + resize("%r", "%x", t, t.container, "sext"))
    for opcode in _PLAIN:
        yield computed(f"{opcode}.self", [t], t, f"%r = {opcode} {t} %a, %a")
        yield computed(f"{opcode}.reversed", [t, t], t, f"%r = {opcode} {t} %b, %a", Shape.UPDATE)
    yield computed("and.not", [t, t], t, f"%x = xor {t} %a, {t.constant(-1)}\n%r = and {t} %x, %b")
    if t.bits >= 8:
        yield from _idioms(t)


def _idioms(t: Type) -> Iterator[Operation]:
    """Combinations that a selector may match as one instruction."""
    for shift in (1, 2, 3, 4):
        yield computed(f"add.scaled{shift}", [t, t], t, f"""%x = shl {t} %b, {t.constant(shift)}
            %y = add {t} %a, %x
            %r = add {t} %y, {t.constant(-100)}""")
    for opcode in _SHIFTS:
        for limit in (t.bits - 1, 3):
            yield computed(f"{opcode}.masked_by{limit}", [t, t], t,
                           f"%x = and {t} %b, {t.constant(limit)}\n%r = {opcode} {t} %a, %x")
    for opcode in ("or", "xor", "and"):
        yield from in_every_shape(f"{opcode}.one_bit", [t, Input(t, shift_counts(t))], t,
                                  f"%x = shl {t} {t.constant(1)}, %b\n%r = {opcode} {t} %a, %x")
    half = t.constant(t.bits // 2)
    for opcode in ("lshr", "ashr"):
        yield computed(f"{opcode}.of_shl", [t], t,
                       f"%x = shl {t} %a, {half}\n%r = {opcode} {t} %x, {half}")
    if t.bits <= 64:
        wide = t.of(integer(2 * t.bits))
        for extension in ("zext", "sext"):
            yield computed(f"mul.high.{extension}", [t, t], t, f"""
                %x = {extension} {t} %a to {wide}
                %y = {extension} {t} %b to {wide}
                %product = mul {wide} %x, %y
                %high = lshr {wide} %product, {wide.constant(t.bits)}
                %r = trunc {wide} %high to {t}""")


def arithmetic_by_constants(t: Type) -> Iterator[Operation]:
    pools = {opcode: _constants(t, _IMMEDIATES, 4) for opcode in _PLAIN}
    pools["mul"] = wrapped(t, pools["mul"] + _constants(t, _MULTIPLIERS, 3))
    pools |= {opcode: shift_counts(t) for opcode in _SHIFTS}
    shapes = (Shape.REGISTER, Shape.UPDATE) if t in MACHINE_INTEGERS else (Shape.REGISTER,)
    for opcode, pool in pools.items():
        for value in pool:
            for shape in shapes:
                yield computed(f"{opcode}.{t.label(value)}", [t], t,
                               f"%r = {opcode} {t} %a, {t.constant(value)}", shape)
        if t.lanes:
            yield computed(f"{opcode}.by_lane", [t], t,
                           f"%r = {opcode} {t} %a, {t.constant(*reversed(pool))}")
    for opcode in ("sub", *_SHIFTS):
        for value in wrapped(t, (0, 1, -1, t.sign_bit + 5)):
            for shape in shapes:
                yield computed(f"{opcode}.left.{t.label(value)}", [_right_operand(opcode, t)], t,
                               f"%r = {opcode} {t} {t.constant(value)}, %a", shape)


def division(t: Type) -> Iterator[Operation]:
    for sign, domain in (("u", _unsigned_division), ("s", _signed_division)):
        for opcode in (f"{sign}div", f"{sign}rem"):
            for shape in (Shape.REGISTER,) if t.lanes else (Shape.REGISTER, Shape.MEMORY):
                yield computed(opcode, [t, t], t, f"%r = {opcode} {t} %a, %b", shape, domain)
        if not t.lanes:
            yield computed(f"{sign}div.with_remainder", [t, t], t, f"""%x = {sign}div {t} %a, %b
                %y = {sign}rem {t} %a, %b
                %z = mul {t} %x, %a
                %r = add {t} %z, %y""", domain=domain)


def _dividends(t: Type, divisor: int, signed: bool) -> tuple[int, ...]:
    """A wrong magic number first shows beside the largest multiples of the divisor."""
    step = abs(t.signed(divisor)) if signed else divisor
    largest = (t.sign_bit if signed else t.ones) // step * step
    near = (sign * multiple + offset for multiple in (step, largest - step, largest)
            for sign in (1, -1) for offset in (-1, 0, 1))
    values = wrapped(t, [*edge_values(t), *near])
    return tuple(v for v in values if not signed or _signed_division(t, (v, divisor)))


def division_by_constants(t: Type) -> Iterator[Operation]:
    divisors = [d for d in _constants(t, _DIVISORS, 3 if t.total_bits > 128 else 8) if d != 0]
    for opcode in _DIVISIONS:
        signed = opcode.startswith("s")
        for divisor in divisors:
            name, operands = t.label(divisor), f"{t} %a, {t.constant(divisor)}"
            dividends = _dividends(t, divisor, signed)
            yield computed(f"{opcode}.{name}", [Input(t, dividends)], t,
                           f"%r = {opcode} {operands}")
            # Exact division in llc-19 -O0 fails above 128 bits, and is wrong for the least integer.
            if opcode.endswith("div") and not t.lanes and t.bits <= 128 and divisor != t.sign_bit:
                multiples = tuple(v for v in dividends if (
                    t.signed(v) % t.signed(divisor) if signed else v % divisor) == 0)
                yield computed(f"{opcode}.exact.{name}", [Input(t, multiples)], t,
                               f"%r = {opcode} exact {operands}")
        if t.lanes:
            yield computed(f"{opcode}.by_lane", [t], t,
                           f"%r = {opcode} {t} %a, {t.constant(7, 1, 16, -3, 10)}")


def comparison(t: Type) -> Iterator[Operation]:
    wide = t.of(I32)
    for predicate in _PREDICATES:
        test = f"%test = icmp {predicate} {t} %a, %b"
        for shape in (Shape.REGISTER,) if t.lanes else (Shape.REGISTER, Shape.MEMORY):
            yield from uses_of_test(f"icmp.{predicate}", [t, t], test, shape)
        yield computed(f"icmp.{predicate}.sext", [t, t], wide,
                       f"{test}\n%r = sext {t.mask} %test to {wide}")
    if t.kind == Kind.INTEGER and not t.lanes:
        yield from _compound_tests(t)


def _compound_tests(t: Type) -> Iterator[Operation]:
    # An instruction's own flags answer some comparisons of its result with zero, but not all.
    predicates = _PREDICATES if t in MACHINE_INTEGERS else ("eq", "slt")
    for opcode in _PLAIN + _SHIFTS:
        for predicate in predicates:
            yield computed(f"icmp.{predicate}.zero.of_{opcode}", [t, _right_operand(opcode, t)],
                           I32, f"""%x = {opcode} {t} %a, %b
                           %test = icmp {predicate} {t} %x, 0
                           {BRANCH_ON_TEST}""")
    yield from uses_of_test("bit_test", [t, Input(t, shift_counts(t))], f"""%bit = shl {t} 1, %b
        %x = and {t} %a, %bit
        %test = icmp ne {t} %x, 0""")
    both = f"%x = icmp slt {t} %a, %b\n%y = icmp ugt {t} %a, %c\n%test = "
    for name, join in (("and", "and i1 %x, %y"), ("or", "or i1 %x, %y"), ("xor", "xor i1 %x, %y"),
                       ("and_then", "select i1 %x, i1 %y, i1 false"),
                       ("or_else", "select i1 %x, i1 true, i1 %y")):
        yield from uses_of_test(f"icmp.{name}", [t, t, t], both + join)
    yield computed("icmp.flags_clobbered_between_uses", [t, t, t], t, f"""
        %test = icmp ult {t} %a, %b
        %x = select i1 %test, {t} %a, {t} %c
        %y = add {t} %x, %b
        %r = select i1 %test, {t} %c, {t} %y""")


def comparison_with_constants(t: Type) -> Iterator[Operation]:
    shapes = (Shape.REGISTER, Shape.MEMORY) if t in MACHINE_INTEGERS else (Shape.REGISTER,)
    for value in _constants(t, _IMMEDIATES, 3):
        name, literal = t.label(value), t.constant(value)
        near = Input(t, wrapped(t, [*edge_values(t), value - 1, value, value + 1]))
        for shape in shapes:
            for predicate in _PREDICATES:
                yield computed(f"icmp.{predicate}.{name}", [near], t.mask,
                               f"%r = icmp {predicate} {t} %a, {literal}", shape)
            for predicate in ("eq", "slt"):
                yield computed(f"icmp.{predicate}.zero.of_and.{name}", [t], t.mask, f"""
                    %x = and {t} %a, {literal}
                    %r = icmp {predicate} {t} %x, zeroinitializer""", shape)
    for predicate in _PREDICATES:
        yield from uses_of_test(f"icmp.{predicate}.zero_on_left", [t],
                                f"%test = icmp {predicate} {t} zeroinitializer, %a")


def casts(t: Type) -> Iterator[Operation]:
    for scalar in (I1, I8, I16, I32, I64, I128) if t.lanes else INTEGERS:
        to = t.of(scalar)
        if to.bits == t.bits or to.total_bits > 1024:
            continue
        for opcode in ("trunc",) if to.bits < t.bits else ("zext", "sext"):
            for shape in (Shape.REGISTER, Shape.MEMORY):
                yield computed(f"{opcode}.{to.name}", [t], to, f"%r = {opcode} {t} %a to {to}",
                               shape)


def intrinsics(t: Type) -> Iterator[Operation]:
    for name in ("smin", "smax", "umin", "umax", "uadd.sat", "usub.sat", "sadd.sat", "ssub.sat"):
        yield elementwise(name, [t, t])
    for name in ("ctpop", "bitreverse"):
        yield elementwise(name, [t])
    if t.bits % 16 == 0:
        yield from in_every_shape("bswap", [t], t, intrinsic("bswap", t, f"{t} %a"))
    every_bit = wrapped(t, [*edge_values(t), *(1 << bit for bit in range(t.bits))])
    for name, poisonous in (("ctlz", 0), ("cttz", 0), ("abs", t.sign_bit)):
        yield computed(name, [Input(t, every_bit)], t, intrinsic(name, t, f"{t} %a", "i1 false"))
        yield computed(f"{name}.partial", [Input(t, tuple(v for v in every_bit if v != poisonous))],
                       t, intrinsic(name, t, f"{t} %a", "i1 true"))
    zeros = intrinsic("ctlz", t, f"{t} %a", "i1 true", into="%z")
    yield computed("top-bit", [Input(t, tuple(v for v in every_bit if v != 0))], t,
                   f"{zeros}\n%r = xor {t} %z, {t.constant((t.bits - 1) % 2**t.bits)}")
    for name in ("ucmp", "scmp") if t.bits > 1 else ():
        yield elementwise(name, [t, t], result=t.of(I8))


def funnel_shifts(t: Type) -> Iterator[Operation]:
    counts = Input(t, wrapped(t, [*shift_counts(t), t.bits, t.bits + 1, -1]))
    for name in ("fshl", "fshr"):
        yield elementwise(name, [t, t, counts])
        yield computed(f"{name}.rotate", [t, counts], t,
                       intrinsic(name, t, f"{t} %a", f"{t} %a", f"{t} %b"))
        for count in wrapped(t, (0, 1, t.bits // 2, t.bits - 1, t.bits + 3)):
            for kind, low in (("funnel", "%b"), ("rotate", "%a")):
                yield computed(f"{name}.{kind}.{count}", [t, t], t, intrinsic(
                    name, t, f"{t} %a", f"{t} {low}", f"{t} {t.constant(count)}"))


def overflow(t: Type) -> Iterator[Operation]:
    pair = f"{{{t}, {t.mask}}}"
    for opcode in ("uadd", "sadd", "usub", "ssub", "umul", "smul"):
        for suffix, right in (("", "%b"), (".one", t.constant(1)), (".minus3", t.constant(-3))):
            name = f"{opcode}.with.overflow"
            call = intrinsic(name, pair, f"{t} %a", f"{t} {right}", into="%pair")
            yield computed(f"{name}{suffix}.result", [t, t], t,
                           f"{call}\n%r = extractvalue {pair} %pair, 0")
            yield from uses_of_test(name + suffix, [t, t],
                                    f"{call}\n%test = extractvalue {pair} %pair, 1")


def _promoted_idioms(t: Type, extension: str) -> Iterator[Operation]:
    wide = t.of(I64 if t.bits == 32 else I32)
    one = wide.constant(1)
    start = f"""%x = {extension} {t} %a to {wide}
        %y = {extension} {t} %b to {wide}
        %product = mul {wide} %x, %y
        %difference = sub {wide} %x, %y
        {intrinsic("abs", wide, f"{wide} %difference", "i1 false", into="%distance")}"""

    def narrowed(name: str, body: str, result: Type = t) -> Operation:
        return computed(f"{name}.{extension}.{result.name}", [t, t], result,
                        f"{start}\n{body}\n{resize('%r', '%w', wide, result)}")

    for k, (second, third) in enumerate((("%y", one), (one, "%y"), ("%y", wide.constant(2)))):
        yield narrowed(f"average{k}", f"""%u = add {wide} %x, {second}
            %v = add {wide} %u, {third}
            %w = lshr {wide} %v, {one}""")
    for result in (t.of(I8), t.of(I16)):
        for shift, count in product(("lshr", "ashr"), (1, 15, 16, 17, 24, 25)):
            yield narrowed(f"{shift}{count}",
                           f"%w = {shift} {wide} %product, {wide.constant(count)}", result)
        for k, (low, high) in enumerate(((0, 255), (-128, 127), (-32768, 32767), (0, 65535))):
            limits = {"smax": low, "smin": high, "umin": high}
            for first, last in (("smin", "smax"), ("smax", "smin"), ("smax", "umin")):
                steps = (intrinsic(name, wide, f"{wide} {x}",
                                   f"{wide} {wide.constant(limits[name])}", into=into)
                         for name, x, into in ((first, "%product", "%v"), (last, "%v", "%w")))
                yield narrowed(f"clamp{k}.{first}.{last}", "\n".join(steps), result)
    # A lane that is looked at must keep its own value.
    for term, extra in product(("product", "distance"), ("", "peek")):
        peek = f"extractelement {wide} %sum, i32 1" if extra else f"add {wide.scalar} 0, 0"
        yield computed(f"sum.{term}{extra}.{extension}", [t, t], wide.scalar, f"""{start}
            br label %loop
            loop:
            %before = phi {wide} [ {one}, %entry ], [ %sum, %loop ]
            %again = phi i1 [ true, %entry ], [ false, %loop ]
            %sum = add {wide} %before, %{term}
            br i1 %again, label %loop, label %done
            done:
            {intrinsic("vector.reduce.add", wide.scalar, f"{wide} %sum", into="%total")}
            %lane = {peek}
            %r = add {wide.scalar} %total, %lane""")


def promoted_arithmetic(t: Type) -> Iterator[Operation]:
    """Expressions on narrow lanes that are computed in wider ones, as C's promotions have it."""
    noise = seeded(t.total_bits + t.bits)
    for k in range(120):
        wide = t.of(I64 if t.bits == 32 else I32)
        extensions = noise.choice([["zext"], ["zext"], ["sext"], ["zext", "sext"]])
        lines = [f"%v{i} = {noise.choice(extensions)} {t} %{letter} to {wide}"
                 for i, letter in enumerate("ab")]
        for i in range(2, noise.randrange(3, 9)):
            opcode = noise.choice([*_PLAIN, *_SHIFTS, "add", "mul", "lshr", "abs",
                                   "smin", "smax", "umin", "umax"])
            constants = noise.choices([0, 1, 77, 128, 255, 257, -3, 32767, 32768, 65535],
                                      k=noise.choice([1, 1, 2]))
            other = noise.choice([f"%v{noise.randrange(i)}", wide.constant(*constants)])
            if opcode in _SHIFTS:
                other = wide.constant(noise.choice([1, 2, 7, 8, 9, 15, 16]))
            if opcode in _PLAIN + _SHIFTS:
                lines.append(f"%v{i} = {opcode} {wide} %v{i - 1}, {other}")
            else:
                second = "i1 false" if opcode == "abs" else f"{wide} {other}"
                lines.append(intrinsic(opcode, wide, f"{wide} %v{i - 1}", second, into=f"%v{i}"))
        result = noise.choice([t, t.of(I8), t.of(I16), wide])
        lines.append(resize("%r", f"%v{len(lines) - 1}", wide, result))
        yield computed(f"promoted.{k}", [t, t], result, "\n".join(lines),
                       noise.choice([Shape.REGISTER, Shape.MEMORY]))
    for extension in ("zext", "sext"):
        yield from _promoted_idioms(t, extension)
