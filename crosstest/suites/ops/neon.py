"""The llvm.arm.neon intrinsics."""

from collections.abc import Iterator, Sequence

from crosstest.suites.ops.operation import Operation, computed, intrinsic, on_memory
from crosstest.suites.ops.types import F32, I8, I16, I32, I64, Type, integer
from crosstest.suites.ops.values import Input, raw_bytes, wrapped

_NARROW = (I8, I16, I32)
_SHORT_BITS, _LONG_BITS = 64, 128


def _short(lane: Type) -> Type:
    return lane.times(_SHORT_BITS // lane.bits)


def _both(*lanes: Type) -> list[Type]:
    return [lane.times(bits // lane.bits) for lane in lanes for bits in (_SHORT_BITS, _LONG_BITS)]


def _widened(t: Type) -> Type:
    return t.of(integer(2 * t.bits))


def _calls(names: str, result: Type, operands: Sequence[Input | Type],
           last: Sequence[str] = (), label: str = "") -> Iterator[Operation]:
    arguments = [f"{Input.of(operand).type} %{letter}" for operand, letter in zip(operands, "abc")]
    for name in names.split():
        yield computed(f"{name}.{result.name}{label}", operands, result,
                       intrinsic(f"arm.neon.{name}", result, *arguments, *last))


def integers() -> Iterator[Operation]:
    for t in _both(*_NARROW):
        yield from _calls("vabs vqabs vqneg vcls", t, [t])
        yield from _calls("vabds vabdu vhadds vhaddu vrhadds vrhaddu vhsubs vhsubu "
                          "vmaxs vmaxu vmins vminu", t, [t, t])
        pairs = _widened(t).times(t.lanes // 2)
        yield from _calls("vpaddls vpaddlu", pairs, [t])
        yield from _calls("vpadals vpadalu", pairs, [pairs, t])
        yield from _calls("vmulp" if t.bits == 8 else "vqdmulh vqrdmulh", t, [t, t])
        yield from _calls("vbsl", t, [t, t, t])
    for t in map(_short, _NARROW):
        wide = _widened(t)
        yield from _calls("vpadd vpmaxs vpmaxu vpmins vpminu", t, [t, t])
        yield from _calls("vmulls vmullu " + ("vmullp" if t.bits == 8 else "vqdmull"), wide, [t, t])
        yield from _calls("vqmovns vqmovnu vqmovnsu", t, [wide])
        yield from _calls("vraddhn vrsubhn", t, [wide, wide])


def shifts() -> Iterator[Operation]:
    def by(names: str, result: Type, operands: list[Type], count: int) -> Iterator[Operation]:
        counts = f"{operands[0]} {operands[0].constant(count)}"
        return _calls(names, result, operands, [counts], f".by{count}")

    for t in _both(*_NARROW, I64):
        counts = Input(t, wrapped(t, [0, 1, 5, -1, -5, t.bits - 1, t.bits, -t.bits, 127, 256 + 2]))
        yield from _calls("vshifts vshiftu vrshifts vrshiftu vqshifts vqshiftu vqrshifts vqrshiftu",
                          t, [t, counts])
        for count in (0, 3, t.bits - 1):
            yield from by("vqshiftsu vqshifts", t, [t], count)
        for count in (0, 3, t.bits - 1, -1, -t.bits):
            yield from by("vshiftins", t, [t, t], count)
    for t in map(_short, _NARROW):
        for count in (-1, -t.bits):
            yield from by("vrshiftn vqshiftns vqshiftnu vqshiftnsu vqrshiftns vqrshiftnu "
                          "vqrshiftnsu", t, [_widened(t)], count)


def floats() -> Iterator[Operation]:
    for t in _both(F32):
        words = t.of(I32)
        yield from _calls("vrecpe vrsqrte", t, [t])
        yield from _calls("vrecpe vrsqrte", words, [words])
        yield from _calls("vabds vmaxs vmins vrecps vrsqrts", t, [t, t])
        yield from _calls("vacge vacgt", words, [t, t])
        for bits in (1, 16, 32):
            yield from _calls("vcvtfp2fxs vcvtfp2fxu", words, [t], [f"i32 {bits}"], f".{bits}")
            yield from _calls("vcvtfxs2fp vcvtfxu2fp", t, [words], [f"i32 {bits}"], f".{bits}")
    yield from _calls("vpadd vpmaxs vpmins", _short(F32), [_short(F32)] * 2)
    yield from _calls("vcvtfp2hf", I16.times(4), [F32.times(4)])
    yield from _calls("vcvthf2fp", F32.times(4), [I16.times(4)])


def _load_vectors(t: Type, count: int) -> tuple[list[str], list[str]]:
    """Code that loads them from %pb, and the arguments that name them."""
    return ([f"%p{k} = getelementptr {t}, ptr %pb, i32 {k}\n%v{k} = load {t}, ptr %p{k}, align 1"
             for k in range(count)], [f"{t} %v{k}" for k in range(count)])


def tables() -> Iterator[Operation]:
    t = _short(I8)
    indices = Input(t, (*range(34), 128, 240, 255))
    for count in range(1, 5):
        loads, table = _load_vectors(t, count)
        for name, vectors in (("vtbl", table), ("vtbx", [f"{t} %c", *table])):
            yield on_memory(f"{name}{count}", [indices, raw_bytes(8 * count), t], t, "\n".join([
                *loads, f"%a = load {t}, ptr %pa, align 1\n%c = load {t}, ptr %pc, align 1",
                intrinsic(f"arm.neon.{name}{count}", t, *vectors, f"{t} %a"),
                f"store {t} %r, ptr %out, align 1"]))


def _access(name: str, t: Type, count: int) -> Operation:
    """It reaches exactly the bytes at %pa."""
    is_load, has_lane = name.startswith("vld"), name.endswith("lane")
    reached = count * (t.bits // 8 if has_lane or name.endswith("dup") else t.size)
    lines, vectors = _load_vectors(t, count if has_lane or not is_load else 0)
    arguments = ["ptr %pa", *vectors, *([f"i32 {t.lanes - 1}"] if has_lane else []),
                 *([] if "x" in name else ["i32 1"])]
    result = str(t) if count == 1 else "{" + ", ".join([str(t)] * count) + "}"
    lines.append(f"{f'%r = call {result}' if is_load else 'call void'} "
                 f"@llvm.arm.neon.{name}({', '.join(arguments)})")
    if is_load:
        lines.append(f"store {result} %r, ptr %out, align 1")
    everything = raw_bytes(count * t.size)
    return on_memory(f"{name}.{t.name}", [raw_bytes(reached), everything],
                     everything.type if is_load else None, "\n".join(lines))


def accesses() -> Iterator[Operation]:
    for t in _both(*_NARROW, F32, I64):
        for verb in ("vld", "vst"):
            yield _access(f"{verb}1", t, 1)
            for count in (2, 3, 4):
                yield _access(f"{verb}1x{count}", t, count)
                if t.bits == 64 and t.lanes > 1:
                    continue
                yield _access(f"{verb}{count}", t, count)
                if verb == "vld":
                    yield _access(f"vld{count}dup", t, count)
                if t.bits < 64 and t.lanes < 16:
                    yield _access(f"{verb}{count}lane", t, count)
