"""Loads, stores, addresses, atomics and the intrinsics that deal with memory."""

from collections.abc import Iterator

from crosstest.suites.ops.operation import (Operation, Shape, computed, in_every_shape, intrinsic,
                                            on_memory, uses_of_test)
from crosstest.suites.ops.types import (I1, I8, I16, I32, I64, I128, MACHINE_INTEGERS, Kind, Type,
                                        integer)
from crosstest.suites.ops.values import Input, edge_values, raw_bytes, wrapped

_BULK_SIZES = (*range(18), 23, 24, 31, 32, 33, 47, 48, 63, 64, 65, 100, 127, 128, 129, 256, 300)


def accesses(t: Type) -> Iterator[Operation]:
    """Each operand ends where its page does, so that an access that is too wide faults."""
    yield from in_every_shape("copy", [t], t, f"%r = freeze {t} %a")
    for value in edge_values(t)[:5] if t.lanes else edge_values(t):
        yield on_memory(f"store.{t.label(value)}", [], t,
                        f"store {t} {t.constant(value)}, ptr %out, align {t.alignment}")
    if t.lanes:
        yield on_memory("store.by_lane", [], t,
                        f"store {t} {t.constant(*edge_values(t))}, ptr %out, align {t.alignment}")
    yield computed("load.before_overwrite", [t, t], t, f"""store {t} %b, ptr %pa, align 1
        %r = freeze {t} %a""", Shape.MEMORY)
    for name, volatile in (("promotable", ""), ("volatile", "volatile")):
        yield computed(f"alloca.{name}", [t, t, I1], t, f"""%slot = alloca {t}
            store {volatile} {t} %a, ptr %slot
            br i1 %c, label %replace, label %join
            replace:
            store {volatile} {t} %b, ptr %slot
            br label %join
            join:
            %r = load {volatile} {t}, ptr %slot""")
    yield computed("load.global", [], t, f"%r = load {t}, ptr @initialised", helpers=(
        f"@initialised = internal global {t} {t.constant(*reversed(edge_values(t)))}"))


def addresses(t: Type) -> Iterator[Operation]:
    """`t` is a pointer or a vector of them."""
    for other in map(t.of, (I1, I8, I32, integer(48), I64, I128)):
        yield computed(f"ptrtoint.{other.name}", [t], other, f"%r = ptrtoint {t} %a to {other}")
        yield computed(f"inttoptr.{other.name}", [other], t, f"%r = inttoptr {other} %a to {t}")
    word = t.of(integer(t.bits))
    yield computed("ptrmask", [t, word], t, intrinsic("ptrmask", t, f"{t} %a", f"{word} %b"))
    for index in map(t.of, (I8, I32, I64)):
        for stride in (0, 1, 2, 3, 4, 8, 9, 12, 16, 1000, 2**30):
            yield computed(f"gep.{index.name}.stride{stride}", [t, index], t,
                           f"%r = getelementptr [{stride} x i8], {t} %a, {index} %b")
        yield computed(f"gep.{index.name}.nested", [t, index, index], t, f"""
            %r = getelementptr {{i8, [5 x {{i16, double}}]}}, {t} %a,
                {index} %b, i32 1, {index} %c, i32 1""")
    for offset in (0, 1, -129, 2**31 - 1, 2**31, -2**31 - 1, 2**40):
        yield computed(f"gep.offset.{I64.label(offset)}", [t], t,
                       f"%r = getelementptr i8, {t} %a, i64 {offset}")
    if t.lanes:
        yield computed("gep.scalar_base", [t.scalar, t.of(I32)], t,
                       f"%r = getelementptr i32, ptr %a, {t.of(I32)} %b")
    else:
        for element in MACHINE_INTEGERS:
            yield from _address_modes(element)


def _address_modes(element: Type) -> Iterator[Operation]:
    """Updates element 8 + %b of an array, by sums that an address mode might wrongly absorb."""
    def reach(name: str, index: Type, bias: int, address: str) -> Operation:
        return on_memory(f"address.{element}.{name}", [
            raw_bytes(16 * element.size), Input(index, wrapped(index, range(bias - 8, bias + 8))),
        ], element, f"""%b = load {index}, ptr %pb
            {address}
            %old = load {element}, ptr %p
            %new = add {element} %old, 3
            store {element} %new, ptr %p
            store {element} %old, ptr %out""")

    gep = f"getelementptr {element}, ptr"
    for index in (I8, I16, I32, I64):
        yield reach(f"signed_{index}", index, 0,
                    f"%x = {gep} %pa, i32 8\n%p = {gep} %x, {index} %b")
    for index in (I8, I32):
        for extension in ("zext", "sext"):
            yield reach(f"wrapping_{extension}_{index}", index, index.sign_bit, f"""
                %x = add {index} %b, {index.constant(index.sign_bit + 8)}
                %y = {extension} {index} %x to i64
                %p = {gep} %pa, i64 %y""")
    for bias in (2**28, 2**31, 2**40):
        yield reach(f"displaced_{bias}", I64, bias,
                    f"%x = {gep} %pa, i64 %b\n%p = {gep} %x, i64 {8 - bias}")


def atomics(t: Type) -> Iterator[Operation]:
    place = f"align {t.alignment}"
    for order in ("unordered", "monotonic", "acquire", "seq_cst"):
        yield on_memory(f"load.{order}", [t], t,
                        f"%r = load atomic {t}, ptr %pa {order}, {place}\nstore {t} %r, ptr %out")
    for order in ("unordered", "monotonic", "release", "seq_cst"):
        yield on_memory(f"store.{order}", [t], t,
                        f"%a = load {t}, ptr %pa\nstore atomic {t} %a, ptr %out {order}, {place}")
    opcodes = {
        Kind.INTEGER: ("add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin",
                       "uinc_wrap", "udec_wrap"),
        Kind.FLOAT: ("fadd", "fsub"), Kind.POINTER: ()}[t.kind]
    for opcode in ("xchg", *opcodes):
        for name, operand in (("value", "%b"), ("constant", t.constant(1))):
            update = f"%r = atomicrmw {opcode} ptr %pa, {t} {operand} seq_cst, {place}"
            yield computed(f"atomicrmw.{opcode}.{name}", [t, t], t, update, Shape.MEMORY)
            yield on_memory(f"atomicrmw.{opcode}.{name}.unused", [t, t], None,
                            f"%b = load {t}, ptr %pb\n{update}")
    for order in ("monotonic", "acquire", "release", "acq_rel"):
        yield computed(f"atomicrmw.xchg.{order}", [t, t], t,
                       f"%r = atomicrmw xchg ptr %pa, {t} %b {order}, {place}", Shape.MEMORY)
    if t.kind != Kind.FLOAT:
        yield from _compare_and_exchange(t)


def _compare_and_exchange(t: Type) -> Iterator[Operation]:
    few = Input(t, edge_values(t)[:5])
    exchange = f"%pair = cmpxchg ptr %pa, {t} %b, {t} %c seq_cst acquire, align {t.alignment}"
    yield computed("cmpxchg.old", [few] * 3, t,
                   f"{exchange}\n%r = extractvalue {{{t}, i1}} %pair, 0", Shape.MEMORY)
    yield from uses_of_test("cmpxchg", [few] * 3,
                            f"{exchange}\n%test = extractvalue {{{t}, i1}} %pair, 1", Shape.MEMORY)


def bulk(name: str) -> Iterator[Operation]:
    """llvm.memcpy, llvm.memmove or llvm.memset, by `name`."""
    def call(destination: str, source: str, size: object) -> str:
        return f"call void @llvm.{name}(ptr {destination}, {source}, i64 {size}, i1 false)"

    sources = {"value": "i8 %b", "zero": "i8 0", "pattern": "i8 -91"} if name == "memset" else {
        "value": "ptr %pb"}
    for kind, source in sources.items():
        load = "%b = load i8, ptr %pb\n" if source == "i8 %b" else ""
        for size in _BULK_SIZES:
            data = raw_bytes(max(size, 1))
            yield on_memory(f"{name}.{kind}.{size}", [data, data], None,
                            load + call("%pa", source, size))
        yield on_memory(f"{name}.{kind}.variable", [
            raw_bytes(64), raw_bytes(64), Input(I64, (0, 1, 7, 16, 33, 64))], None,
            f"{load}%c = load i64, ptr %pc\n" + call("%pa", source, "%c"))
    if name == "memmove":
        for size in _BULK_SIZES:
            for way, (destination, source) in (("up", ("%p", "%pa")), ("down", ("%pa", "%p"))):
                yield on_memory(f"memmove.overlap_{way}.{size}", [raw_bytes(size + 3)], None,
                                "%p = getelementptr i8, ptr %pa, i32 3\n"
                                + call(destination, f"ptr {source}", size))


def masked(t: Type) -> Iterator[Operation]:
    """The last lane lies beyond the page's end, and is always masked off."""
    shorter, bits = t.times(t.lanes - 1), integer(t.lanes)
    masks = Input(bits, wrapped(bits, (value & bits.ones >> 1 for value in edge_values(bits))))
    prepare = f"""%b = load {t}, ptr %pb, align 1
        %c = load {bits}, ptr %pc, align 1
        %mask = bitcast {bits} %c to {t.mask}\n"""
    yield on_memory("masked.load", [shorter, t, masks], t, prepare + intrinsic(
        "masked.load", t, "ptr %pa", "i32 1", f"{t.mask} %mask", f"{t} %b")
        + f"\nstore {t} %r, ptr %out, align 1")
    yield on_memory("masked.store", [shorter, t, masks], None, prepare
                    + f"call void @llvm.masked.store({t} %b, ptr %pa, i32 1, {t.mask} %mask)")
    yield on_memory("masked.expandload", [shorter, t, masks], t, prepare + intrinsic(
        "masked.expandload", t, "ptr %pa", f"{t.mask} %mask", f"{t} %b")
        + f"\nstore {t} %r, ptr %out, align 1")
    yield on_memory("masked.compressstore", [shorter, t, masks], None, prepare
                    + f"call void @llvm.masked.compressstore({t} %b, ptr %pa, {t.mask} %mask)")
