"""Operations that move or combine a vector's lanes, and bitcasts between shapes."""

from collections.abc import Iterator, Sequence

from crosstest.suites.ops.operation import Operation, Shape, computed, intrinsic, uses_of_test
from crosstest.suites.ops.types import F32, F64, I1, I8, I16, I32, I64, Kind, Type, integer
from crosstest.suites.ops.values import Input, float_values, seeded

_INTEGER_REDUCTIONS = ("add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax")


def elements(t: Type) -> Iterator[Operation]:
    def extract(index: str) -> str:
        return f"%r = extractelement {t} %a, {index}"

    def insert(into: str, index: str) -> str:
        return f"%r = insertelement {t} {into}, {t.scalar} %b, {index}"

    for lane in sorted({*range(min(t.lanes, 4)), t.lanes // 2, t.lanes - 1}):
        for shape in (Shape.REGISTER, Shape.MEMORY):
            yield computed(f"extract.{lane}", [t], t.scalar, extract(f"i32 {lane}"), shape)
            yield computed(f"insert.{lane}", [t, t.scalar], t, insert("%a", f"i64 {lane}"), shape)
        yield computed(f"insert.{lane}.into_zero", [t, t.scalar], t,
                       insert("zeroinitializer", f"i32 {lane}"))
    for index in (I8, I32, I64):
        lanes = Input(index, tuple(range(t.lanes)))
        yield computed(f"extract.at_{index}", [t, lanes], t.scalar, extract(f"{index} %b"))
        yield computed(f"insert.at_{index}", [t, t.scalar, lanes], t, insert("%a", f"{index} %c"))
    # Chains of insertions, with more and more constants among them.
    for name, picks in {"variables": "ab", "mixed": "a0b", "constants": "000a"}.items():
        values = [{"a": "%a", "b": "%b", "0": t.scalar.constant(1)}[picks[lane % len(picks)]]
                  for lane in range(t.lanes)]
        yield computed(f"build.{name}", [t.scalar, t.scalar], t, "\n".join(
            f"{'%r' if i == t.lanes - 1 else f'%v{i}'} = insertelement {t} "
            f"{f'%v{i - 1}' if i else 'poison'}, {t.scalar} {value}, i32 {i}"
            for i, value in enumerate(values)))
    yield computed("splat", [t.scalar], t, f"""%x = insertelement {t} poison, {t.scalar} %a, i64 0
        %r = shufflevector {t} %x, {t} poison, {t.of(I32)} zeroinitializer""")


def _shuffle_patterns(n: int) -> dict[str, Sequence[int]]:
    """What hardware has one instruction for, what changes the length, and what is neither."""
    noise = seeded(n)
    interleaved = [lane // 2 + lane % 2 * n for lane in range(2 * n)]
    patterns: dict[str, Sequence[int]] = {
        "first": range(n), "second": range(n, 2 * n), "reverse": range(n)[::-1],
        "splat_last": [n - 1] * n, "swap_pairs": [lane ^ 1 for lane in range(n)],
        "rotate": [(lane + 1) % n for lane in range(n)], "slide": range(1, n + 1),
        "slide_half": range(n // 2, n // 2 + n), "replace_lane0": [n, *range(1, n)],
        "blend": [lane + lane % 2 * n for lane in range(n)],
        "interleave_low": interleaved[:n], "interleave_high": interleaved[n:],
        "interleave": interleaved, "even": range(0, 2 * n, 2), "odd": range(1, 2 * n, 2),
        "low_halves": [*range(n // 2), *range(n, 2 * n - n // 2)],
        "concatenate": range(2 * n), "low_half": range((n + 1) // 2), "high_half": range(n // 2, n),
        "every_third": range(0, 2 * n, 3), "one_longer": range(n + 1),
    }
    for k in range(6):
        patterns[f"permute{k}"] = noise.choices(range(n), k=n)
        patterns[f"mix{k}"] = noise.choices(range(2 * n), k=n)
    return patterns


def shuffles(t: Type) -> Iterator[Operation]:
    for name, lanes in _shuffle_patterns(t.lanes).items():
        result = t.times(len(lanes))
        mask = f"{result.of(I32)} {result.of(I32).constant(*lanes)}"
        yield computed(f"shuffle.{name}", [t, t], result,
                       f"%r = shufflevector {t} %a, {t} %b, {mask}")
        if name.startswith(("interleave", "slide", "replace")):
            yield computed(f"shuffle.{name}.with_zero", [t], result,
                           f"%r = shufflevector {t} %a, {t} zeroinitializer, {mask}")
    # The second shuffle drops the lanes that the first leaves as poison.
    indices, twice = t.of(I32), I32.times(2 * t.lanes)
    gapped = ", ".join(f"i32 {lane}, i32 poison" for lane in reversed(range(t.lanes)))
    yield computed("shuffle.poison_lanes", [t], t, f"""
        %x = shufflevector {t} %a, {t} poison, {twice} <{gapped}>
        %r = shufflevector {twice.of(t)} %x, {twice.of(t)} poison,
            {indices} {indices.constant(*range(0, 2 * t.lanes, 2))}""")


def random_shuffles(t: Type) -> Iterator[Operation]:
    """Shuffles of whole registers, with the runs, strides and gaps that special cases look for."""
    n, indices, noise = t.lanes, t.of(I32), seeded(t.lanes)
    regular = [lanes for lanes in _shuffle_patterns(n).values() if len(lanes) == n]
    for k in range(min(40 * n, 640)):
        run = 2 ** noise.randrange(n.bit_length())
        reach = noise.choice([n // 2, n, n, 2 * n, 2 * n])
        stride, offset, start = noise.choice([0, 1, 1, 2]), noise.randrange(n), noise.choice([0, n])
        lanes = noise.choice([
            noise.choice(regular),
            [base + i for base in noise.choices(range(0, reach, run), k=n // run)
             for i in range(run)],
            [(i * stride + offset) % reach for i in range(n)],
            [i - i % run + (i + offset) % run + (i % run + offset % run) // run * start
             for i in range(n)],
            [i + noise.choice([0, n]) for i in range(n)],
            [i % 2 * n + noise.randrange(n) for i in range(n)],
        ])
        if t.total_bits == 256 and k % 2 == 0:
            # Most instructions do the same to both halves of a ymm register.
            half = n // 2
            sources = [noise.choices(range(0, 2 * n, half), k=2) for _ in range(2)]
            lanes = [pair[lane // n] + lane % half for pair in sources for lane in lanes[:half]]
        flip, density = noise.choice([0, n]), noise.choice([0.2, 0.6, 1, 1])
        kept = [i for i in range(n) if noise.random() < density] or [0]
        mask = ", ".join(f"i32 {lanes[i] ^ flip if i in kept else 'poison'}" for i in range(n))
        second = noise.choice(["%b", "%b", "%b", "%a", "zeroinitializer"])
        # The second shuffle fills the gaps.
        filled = indices.constant(*(i if i in kept else n + i for i in range(n)))
        yield computed(f"shuffle.{k}", [t, t], t, f"""
            %x = shufflevector {t} %a, {t} {second}, {indices} <{mask}>
            %r = shufflevector {t} %x, {t} zeroinitializer, {indices} {filled}""")


def reductions(t: Type) -> Iterator[Operation]:
    def reduce(name: str, *start: str) -> str:
        return intrinsic(f"vector.reduce.{name}", t.scalar, *start, f"{t} %a")

    if t.kind == Kind.INTEGER:
        for name in _INTEGER_REDUCTIONS:
            yield computed(f"reduce.{name}", [t], t.scalar, reduce(name))
        return
    for name in ("fadd", "fmul"):
        yield computed(f"reduce.{name}", [t, t.scalar], t.scalar, reduce(name, f"{t.scalar} %b"))
    # Which of two zeros is the lesser is unspecified.
    nonzero = Input(t, float_values(t, (0.5, 1.0, 7.0, 1e30, float("inf"))))
    for name in ("fmin", "fmax"):
        yield computed(f"reduce.{name}", [nonzero], t.scalar, reduce(name))


def bitcasts(t: Type) -> Iterator[Operation]:
    whole = integer(t.total_bits)
    vectors = [scalar.times(t.total_bits // scalar.bits) for scalar in (I1, I8, I16, I32, I64, F32)
               if t.total_bits % scalar.bits == 0 and t.total_bits // scalar.bits <= 64]
    scalars = [scalar for scalar in (whole, F32, F64) if scalar.bits == t.total_bits <= 256]
    for other in scalars + vectors:
        if other != t:
            yield computed(f"bitcast.to_{other.name}", [t], other,
                           f"%r = bitcast {t} %a to {other}")
            yield computed(f"bitcast.from_{other.name}", [other], t,
                           f"%r = bitcast {other} %a to {t}")


def mask_bits(t: Type) -> Iterator[Operation]:
    """A comparison's lanes gathered into an integer, as vectorised searches use them."""
    bits = integer(t.lanes)
    compare = "fcmp olt" if t.kind == Kind.FLOAT else "icmp slt"
    gather = f"%mask = {compare} {t} %a, %b\n%r = bitcast {t.mask} %mask to {bits}"
    yield computed("mask.bits", [t, t], bits, gather)
    for name, value in (("none", 0), ("all", -1)):
        yield computed(f"mask.{name}", [t, t], I1,
                       gather.replace("%r", "%x") + f"\n%r = icmp eq {bits} %x, {value}")
    yield computed("mask.select", [t, t, bits], t, f"""%mask = bitcast {bits} %c to {t.mask}
        %r = select {t.mask} %mask, {t} %a, {t} %b""")
    wide = t.of(I16)
    yield from uses_of_test("mask.of_two_widths", [t, t, wide], f"""%x = {compare} {t} %a, %b
        %y = icmp sgt {wide} %c, zeroinitializer
        %test = xor {t.mask} %x, %y""")
