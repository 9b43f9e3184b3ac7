"""The llvm.x86 intrinsics, and vectors of 256 bits as AVX passes them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from crosstest.suites.ops.operation import Operation, Shape, computed, intrinsic, on_memory
from crosstest.suites.ops.types import F32, F64, I8, I16, I32, I64, Type
from crosstest.suites.ops.values import Input, wrapped

B, W, D, Q = I8.times(16), I16.times(8), I32.times(4), I64.times(2)
PS, PD = F32.times(4), F64.times(2)
_INTEGER_LANES = {"b": B, "w": W, "d": D, "q": Q}
# The family that has each kind of float, and its letter in names.
_FLOAT_LANES = (("sse", "s", PS), ("sse2", "d", PD))

_COUNTS = (0, 1, 7, 15, 16, 31, 32, 63, 64, 256, 1 << 32, -1)

# An intrinsic's name for 128 bits and for 256, its result, its operands, and its immediates.
Row = tuple[str, str, Type, Sequence[Input | Type], Sequence[str]]


def _bytes(*values: int) -> list[str]:
    return [f"i8 {value}" for value in values]


def _calls(name: str, result: Type, operands: Sequence[Input | Type],
           immediates: Sequence[str] = ()) -> Iterator[Operation]:
    arguments = [f"{Input.of(operand).type} %{letter}" for operand, letter in zip(operands, "abc")]
    for last in [[immediate] for immediate in immediates] or [[]]:
        label = ".".join([name, *(immediate.split()[1] for immediate in last)])
        call = intrinsic(f"x86.{name}", result, *arguments, *last)
        for shape in (Shape.REGISTER,) if len(immediates) > 4 else (Shape.REGISTER, Shape.MEMORY):
            yield computed(label, operands, result, call, shape)


def _float_rows() -> Iterator[Row]:
    roundings = [f"i32 {mode}" for mode in (4, 8, 9, 10, 11)]
    for family, x, t in _FLOAT_LANES:
        for name in ("min", "max"):
            yield f"{family}.{name}.p{x}", f"avx.{name}.p{x}.256", t, [t, t], []
            yield f"{family}.{name}.s{x}", "", t, [t, t], []
        for name in ("addsub", "hadd", "hsub"):
            yield f"sse3.{name}.p{x}", f"avx.{name}.p{x}.256", t, [t, t], []
        yield f"sse41.round.p{x}", f"avx.round.p{x}.256", t, [t], roundings
        yield f"sse41.round.s{x}", "", t, [t, t], roundings
        yield f"sse41.blendvp{x}", f"avx.blendv.p{x}.256", t, [t, t, t], []
        yield f"{family}.cmp.p{x}", f"avx.cmp.p{x}.256", t, [t, t], _bytes(*range(8))
        yield f"{family}.cmp.s{x}", "", t, [t, t], _bytes(*range(8))
        yield f"{family}.movmsk.p{x}", f"avx.movmsk.p{x}.256", I32, [t], []
        for name in ("cvt", "cvtt"):
            yield f"{family}.{name}s{x}2si", "", I32, [t], []
            yield f"{family}.{name}s{x}2si64", "", I64, [t], []
        for relation in ("eq", "neq", "lt", "le", "gt", "ge"):
            for name in ("comi", "ucomi"):
                yield f"{family}.{name}{relation}.s{x}", "", I32, [t, t], []
    for name in ("rcp", "rsqrt"):
        yield f"sse.{name}.ps", f"avx.{name}.ps.256", PS, [PS], []
        yield f"sse.{name}.ss", "", PS, [PS], []
    for name in ("cvt", "cvtt"):
        yield f"sse2.{name}ps2dq", f"avx.{name}.ps2dq.256", D, [PS], []
        yield f"sse2.{name}pd2dq", "", D, [PD], []
    yield "sse2.cvtpd2ps", "", PS, [PD], []
    yield "sse2.cvtsd2ss", "", PS, [PS, PD], []
    yield "sse41.dpps", "avx.dp.ps.256", PS, [PS, PS], _bytes(0x71, 0xbe)
    yield "sse41.dppd", "", PD, [PD, PD], _bytes(0x31)
    yield "sse41.insertps", "", PS, [PS, PS], _bytes(0x10, 0xe5)


def _integer_rows() -> Iterator[Row]:
    for name, result, t in (("pavg.b", B, B), ("pavg.w", W, W), ("pmadd.wd", D, W),
                            ("pmulh.w", W, W), ("pmulhu.w", W, W), ("psad.bw", Q, B)):
        yield f"sse2.{name}", f"avx2.{name}", result, [t, t], []
    for name, result, t in (("packsswb", B, W), ("packssdw", W, D), ("packuswb", B, W)):
        yield f"sse2.{name}.128", f"avx2.{name}", result, [t, t], []
    for name in ("phadd.w", "phadd.d", "phadd.sw", "phsub.w", "phsub.d", "phsub.sw", "pmul.hr.sw",
                 "psign.b", "psign.w", "psign.d", "pshuf.b"):
        t = _INTEGER_LANES[name[-1]]
        yield f"ssse3.{name}.128", f"avx2.{name}", t, [t, t], []
    yield "ssse3.pmadd.ub.sw.128", "avx2.pmadd.ub.sw", W, [B, B], []
    yield "sse2.pmovmskb.128", "avx2.pmovmskb", I32, [B], []
    yield "sse41.packusdw", "avx2.packusdw", W, [D, D], []
    yield "sse41.pblendvb", "avx2.pblendvb", B, [B, B, B], []
    yield "sse41.phminposuw", "", W, [W], []
    yield "sse41.mpsadbw", "avx2.mpsadbw", W, [B, B], _bytes(0, 0x1e)
    for name in ("z", "c", "nzc"):
        few = Input(Q, (0, 1, 3))
        yield f"sse41.ptest{name}", f"avx.ptest{name}.256", I32, [few, few], []
    for name in _shift_names():
        t = _INTEGER_LANES[name[-1]]
        by_integer = name.replace(".", "i.")
        yield f"sse2.{by_integer}", f"avx2.{by_integer}", t, [t, _counts(I32)], []
        yield f"sse2.{by_integer}", f"avx2.{by_integer}", t, [t], ["i32 3", "i32 257"]
    for t in (I8, I16, I32):
        yield f"sse42.crc32.32.{t.bits}", "", I32, [I32, t], []
    yield "sse42.crc32.64.64", "", I64, [I64, I64], []


def _shift_names() -> list[str]:
    return ["psll.w", "psll.d", "psll.q", "psrl.w", "psrl.d", "psrl.q", "psra.w", "psra.d"]


def _counts(t: Type) -> Input:
    return Input(t, wrapped(t, _COUNTS))


def _doubled(t: Type) -> Type:
    return t.times(2 * t.lanes)


def _shifts_by_vector(family: str, widen: Callable[[Type], Type]) -> Iterator[Operation]:
    for name in _shift_names():
        t = _INTEGER_LANES[name[-1]]
        wide = widen(t)
        yield computed(f"{family}.{name}", [wide, _counts(Q)], wide, f"%n = bitcast {Q} %b to {t}\n"
                       + intrinsic(f"x86.{family}.{name}", wide, f"{wide} %a", f"{t} %n"))


def _strings() -> Iterator[Operation]:
    text = Input(B, (0, *b"aaabbcz"))
    for suffix in ("i", "m", "ia", "ic", "io", "is", "iz"):
        result = B if suffix == "m" else I32
        yield from _calls(f"sse42.pcmpistr{suffix}128", result, [text, text], _bytes(0, 0x5c))
        call = intrinsic(f"x86.sse42.pcmpestr{suffix}128", result,
                         f"{B} %a", "i32 3", f"{B} %b", "i32 %c", "i8 20")
        yield computed(f"pcmpestr{suffix}", [text, text, Input(I32, (0, 5, 16, 99))], result, call)


def _effects() -> Iterator[Operation]:
    fences = (f"call void @llvm.x86.{name}()" for name in
              ("sse.sfence", "sse2.lfence", "sse2.mfence", "sse2.pause"))
    yield on_memory("fences", [B], B, "\n".join(
        [*fences, "call void @llvm.x86.sse2.clflush(ptr %pa)",
         f"%r = call {B} @llvm.x86.sse3.ldu.dq(ptr %pa)", f"store {B} %r, ptr %out, align 1"]))
    yield on_memory("maskmov", [B, B], None, f"""%b = load {B}, ptr %pb
        call void @llvm.x86.sse2.maskmov.dqu({B} %b, {B} %b, ptr %pa)""")
    yield computed("mxcsr", [PS, Input(I32, (0x1f80, 0x3f80, 0x5f80, 0x7f80))], D, f"""
        %old = alloca i32
        %new = alloca i32
        %x = alloca {PS}
        %y = alloca {D}
        store volatile {PS} %a, ptr %x
        store i32 %b, ptr %new
        call void @llvm.x86.sse.stmxcsr(ptr %old)
        call void @llvm.x86.sse.ldmxcsr(ptr %new)
        %again = load volatile {PS}, ptr %x
        %r = call {D} @llvm.x86.sse2.cvtps2dq({PS} %again)
        store volatile {D} %r, ptr %y
        call void @llvm.x86.sse.ldmxcsr(ptr %old)""")


def sse() -> Iterator[Operation]:
    for name, _, result, operands, immediates in (*_float_rows(), *_integer_rows()):
        yield from _calls(name, result, operands, immediates)
    yield from _shifts_by_vector("sse2", lambda t: t)
    yield from _strings()
    yield from _effects()


def _masked_accesses(t: Type, suffix: str) -> Iterator[Operation]:
    mask = t.of(I32 if t.bits == 32 else I64)
    family = "avx2" if t == mask else "avx"
    load_mask = f"%m = load {mask}, ptr %pb, align 1\n"
    yield on_memory(f"maskload.{suffix}", [t, mask], t, f"""{load_mask}
        %r = call {t} @llvm.x86.{family}.maskload.{suffix}(ptr %pa, {mask} %m)
        store {t} %r, ptr %out, align 1""")
    yield on_memory(f"maskstore.{suffix}", [t, mask, t], None, f"""{load_mask}
        %c = load {t}, ptr %pc, align 1
        call void @llvm.x86.{family}.maskstore.{suffix}(ptr %pa, {mask} %m, {t} %c)""")


def avx() -> Iterator[Operation]:
    for _, name, result, operands, immediates in (*_float_rows(), *_integer_rows()):
        if name:
            wide = [replace(operand, type=_doubled(operand.type))
                    for operand in map(Input.of, operands)]
            yield from _calls(name, _doubled(result), wide, immediates)
    yield from _shifts_by_vector("avx2", _doubled)
    for name, result in (("cvt.pd2dq", D), ("cvtt.pd2dq", D), ("cvt.pd2.ps", PS)):
        yield from _calls(f"avx.{name}.256", result, [_doubled(PD)])
    yield from _calls("sse.cmp.ss", PS, [PS, PS], _bytes(*range(8, 16)))
    yield from _calls("sse2.cmp.pd", PD, [PD, PD], _bytes(*range(8, 32)))
    for name, t in (("permd", D), ("permps", PS)):
        yield from _calls(f"avx2.{name}", _doubled(t), [_doubled(t), _doubled(D)])
    for width, times in (("", 1), (".256", 2)):
        for name, t, integers in (("ps", PS, D), ("pd", PD, Q), ("d", D, D), ("q", Q, Q)):
            t, integers = t.times(times * t.lanes), integers.times(times * t.lanes)
            yield from _masked_accesses(t, name + width)
            if t != integers:
                yield from _calls(f"avx.vpermilvar.{name}{width}", t, [t, integers])
                continue
            for shift in ("psllv", "psrlv", "psrav")[:3 if name == "d" else 2]:
                yield from _calls(f"avx2.{shift}.{name}{width}", t, [t, _counts(t)])
    for name in ("bextr", "bzhi", "pdep", "pext"):
        for t in (I32, I64):
            yield from _calls(f"bmi.{name}.{t.bits}", t, [t, t])
    yield computed("xgetbv", [I64], I64, """call void @llvm.x86.avx.vzeroupper()
        %r = call i64 @llvm.x86.xgetbv(i32 0)""")


def wide_calls() -> Iterator[Operation]:
    """Each picks one of ten vectors, which a float before them pushes along."""
    for t in (_doubled(PS), _doubled(B), I32.times(16)):
        parameters = ", ".join(f"{t} %x{k}" for k in range(10))
        for position in (0, 3, 6, 7, 9):
            name = f"{t.name}.argument{position}"
            arguments = ", ".join(f"{t} {'%a' if k == position else '%b'}" for k in range(10))
            yield computed(name, [t, t], t, f"%r = call {t} %callee(float 1.0, {arguments})",
                           helpers=f"""
                define {t} @{name}.callee(float %f, {parameters}) "target-features"="+avx2" {{
                ret {t} %x{position}\n}}""")
    for t in (_doubled(PS), I32.times(16)):
        yield from _in_structs(t)


def _in_structs(t: Type) -> Iterator[Operation]:
    """A struct with two of the vectors goes to the callee twice, and comes back."""
    mask, even_lanes = t.of(I32), range(0, 2 * t.lanes, 2)
    for number, (fields, first, second) in enumerate([
            (f"{t}, {t}", 0, 1), (f"float, {t}, i32, {t}", 1, 3), (f"{t}, {PS}, {PS}, {t}", 3, 0)]):
        name, struct = f"{t.name}.struct{number}", f"{{{fields}}}"
        yield computed(name, [t, t], t, f"""
            %half = insertvalue {struct} zeroinitializer, {t} %a, {first}
            %whole = insertvalue {struct} %half, {t} %b, {second}
            %back = call {struct} %callee({struct} %half, {struct} %whole)
            %x = extractvalue {struct} %back, {first}
            %y = extractvalue {struct} %back, {second}
            %r = shufflevector {t} %x, {t} %y, {mask} {mask.constant(*even_lanes)}""", helpers=f"""
            define {struct} @{name}.callee({struct} %p, {struct} %q) "target-features"="+avx2" {{
            %kept = extractvalue {struct} %p, {first}
            %r = insertvalue {struct} %q, {t} %kept, {first}
            ret {struct} %r\n}}""")


def with_features(features: str, generate: Callable[[], Iterator[Operation]]) -> list[Operation]:
    return [replace(operation, features=features) for operation in generate()]
