"""Edge values, and the rows of input that are made from them."""

import itertools
import math
import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from crosstest.suites.ops.types import Kind, Type

_MOST_COMBINATIONS = 1500
_FEWEST_VECTOR_ROWS = 24
_UNIFORM_ROWS = 12

_MAGNITUDES = (0.0, 0.1, 0.49999997, 0.5, 1.0, 1.5, 2.5, 3.0, 255.5, 2.0**23 + 1, 2.0**31,
               2.0**52 + 1, 2.0**63, math.inf)

# Says whether an operation is defined on these lane values. The type is its first input's.
Domain = Callable[[Type, Sequence[int]], bool]


def seeded(*key: object) -> random.Random:
    return random.Random(" ".join(map(str, key)))


def wrapped(type_: Type, values: Iterable[int]) -> tuple[int, ...]:
    """The values as the type's bit patterns, without repeats."""
    return tuple(dict.fromkeys(value & type_.ones for value in values))


def float_values(type_: Type, magnitudes: Iterable[float]) -> tuple[int, ...]:
    """Each magnitude with both signs."""
    patterns = map(type_.from_float, magnitudes)
    return wrapped(type_, (value | sign for value in patterns for sign in (0, type_.sign_bit)))


@cache
def edge_values(type_: Type) -> tuple[int, ...]:
    if type_.kind == Kind.FLOAT:
        # The least denormal, the greatest finite number, and a quiet NaN.
        extremes = (1, type_.from_ordinal(type_.infinite_ordinal - 1), type_.from_float(math.nan))
        return (*float_values(type_, _MAGNITUDES), *extremes)
    top = type_.sign_bit
    seams = [1 << bit for bit in (7, 8, 15, 16, 31, 32, 63, 64, 128) if bit < type_.bits][-4:]
    noise = seeded(type_.bits)
    return wrapped(type_, [
        0, 1, -1, top, top - 1, 2, 3, 7, 100, -2, -7, top + 1, top >> 1, type_.ones // 3,
        *seams, *(seam - 1 for seam in seams), *(noise.getrandbits(type_.bits) for _ in range(3))])


def shift_counts(type_: Type) -> tuple[int, ...]:
    counts = (0, 1, 2, 3, 7, 8, 15, 16, 31, 32, 33, 63, 64, 65, 127, 128, 200, type_.bits - 1)
    return wrapped(type_, (count for count in counts if count < type_.bits))


@dataclass(frozen=True)
class Input:
    """An operand, and the values that its lanes take."""
    type: Type
    values: tuple[int, ...]

    @staticmethod
    def of(operand: "Input | Type") -> "Input":
        return operand if isinstance(operand, Input) else Input(operand, edge_values(operand))


def raw_bytes(count: int) -> Input:
    return Input(Type(Kind.INTEGER, 8, count), tuple(range(256)))


def _combinations(inputs: Sequence[Input], domain: Domain | None,
                  noise: random.Random) -> list[tuple[int, ...]]:
    pools = [operand.values for operand in inputs]
    if math.prod(map(len, pools)) <= _MOST_COMBINATIONS:
        candidates = list(itertools.product(*pools))
    else:
        candidates = [tuple(map(noise.choice, pools)) for _ in range(_MOST_COMBINATIONS)]
    return [values for values in candidates if domain is None or domain(inputs[0].type, values)]


def _spread_over_lanes(combinations: list[tuple[int, ...]], lanes: int, rows: int,
                       noise: random.Random) -> list[list[tuple[int, ...]]]:
    """Deals every combination to some lane, then adds rows whose lanes are (nearly) all alike."""
    deck = noise.sample(combinations, len(combinations))
    deck += noise.choices(combinations, k=rows * lanes - len(deck))
    dealt = [deck[row * lanes:(row + 1) * lanes] for row in range(rows)]
    for common in combinations[:_UNIFORM_ROWS]:
        one_apart = [common] * lanes
        one_apart[noise.randrange(lanes)] = noise.choice(combinations)
        dealt += [[common] * lanes, one_apart]
    return dealt


def _encode(type_: Type, stored: Type, lanes: Iterable[int], noise: random.Random) -> bytes:
    packed = 0
    for index, value in zip(range(type_.lane_count), lanes):
        garbage = noise.getrandbits(stored.bits - type_.bits)
        packed |= (garbage << type_.bits | value) << index * stored.bits
    return packed.to_bytes(stored.size, "little")


@cache
def input_rows(inputs: tuple[Input, ...], stored: tuple[Type, ...],
               domain: Domain | None) -> tuple[bytes, ...]:
    """The inputs' combinations as memory images. A wider stored type gets garbage on top."""
    noise = seeded(*stored)
    combinations = _combinations(inputs, domain, noise)
    lane_counts = [operand.type.lane_count for operand in inputs]
    lanes = max(lane_counts, default=1)
    if lanes == 1:
        rows = [[values] for values in combinations]
    else:
        count = max(-(-len(combinations) // lanes), _FEWEST_VECTOR_ROWS)
        # A scalar beside a vector sees only each row's first lane, and so needs more rows.
        rows = _spread_over_lanes(combinations, lanes, count * (3 if 1 in lane_counts else 1),
                                  noise)
    return tuple(b"".join(_encode(operand.type, stored[k], (lane[k] for lane in row), noise)
                          for k, operand in enumerate(inputs)) for row in rows)
