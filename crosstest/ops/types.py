"""LLVM's scalar and vector types, and the ones that are tested."""

import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum


class Kind(Enum):
    INTEGER = "i"
    FLOAT = "f"
    POINTER = "p"


@dataclass(frozen=True)
class Type:
    """A scalar or a vector. A lane's value is held as its bit pattern, whatever its kind."""
    kind: Kind
    bits: int
    # Zero for a scalar.
    lanes: int = 0

    def __str__(self) -> str:
        if self.lanes:
            return f"<{self.lanes} x {self.scalar}>"
        if self.kind == Kind.FLOAT:
            return "float" if self.bits == 32 else "double"
        return "ptr" if self.kind == Kind.POINTER else f"i{self.bits}"

    @property
    def name(self) -> str:
        """A spelling that fits in a symbol."""
        scalar = "ptr" if self.kind == Kind.POINTER else f"{self.kind.value}{self.bits}"
        return f"v{self.lanes}{scalar}" if self.lanes else scalar

    @property
    def scalar(self) -> "Type":
        return replace(self, lanes=0)

    @property
    def lane_count(self) -> int:
        return self.lanes or 1

    @property
    def total_bits(self) -> int:
        return self.bits * self.lane_count

    @property
    def size(self) -> int:
        """The bytes that a store writes."""
        return (self.total_bits + 7) // 8

    @property
    def alignment(self) -> int:
        """How well a value is aligned when it ends where a page ends."""
        return min(self.size & -self.size, 16)

    @property
    def ones(self) -> int:
        return (1 << self.bits) - 1

    @property
    def sign_bit(self) -> int:
        return 1 << self.bits - 1

    @property
    def mask(self) -> "Type":
        """The type of a comparison's result."""
        return self.of(I1)

    @property
    def container(self) -> "Type":
        """The type whose registers would hold this one, with bits to spare."""
        if self.kind != Kind.INTEGER:
            return self
        return replace(self, bits=max(8 if self.lanes else 64, 1 << (self.bits - 1).bit_length()))

    def of(self, scalar: "Type") -> "Type":
        """The same shape, with other lanes."""
        return replace(scalar, lanes=self.lanes)

    def times(self, lanes: int) -> "Type":
        return replace(self, lanes=lanes)

    def signed(self, value: int) -> int:
        return (value & self.ones ^ self.sign_bit) - self.sign_bit

    def from_float(self, value: float) -> int:
        return int.from_bytes(struct.pack("<f" if self.bits == 32 else "<d", value), "little")

    def to_float(self, value: int) -> float:
        data = (value & self.ones).to_bytes(self.bits // 8, "little")
        return float(struct.unpack("<f" if self.bits == 32 else "<d", data)[0])

    def constant(self, *values: int) -> str:
        """A literal. A vector's lanes cycle through the values."""
        if self.lanes:
            lanes = (self.scalar.constant(values[i % len(values)]) for i in range(self.lanes))
            return "<" + ", ".join(f"{self.scalar} {lane}" for lane in lanes) + ">"
        if self.kind == Kind.FLOAT:
            return f"0x{F64.from_float(self.to_float(values[0])):016X}"
        if self.kind == Kind.POINTER:
            return f"inttoptr (i{self.bits} {self.signed(values[0])} to ptr)"
        return str(self.signed(values[0]))

    def label(self, value: int) -> str:
        """A lane's value, spelled to fit in a symbol."""
        if self.kind != Kind.FLOAT:
            return str(self.signed(value)).replace("-", "minus")
        sign = "minus" if value & self.sign_bit else ""
        return sign + repr(math.fabs(self.to_float(value))).replace("+", "").replace("-", "_")


def integer(bits: int) -> Type:
    return Type(Kind.INTEGER, bits)


def pointer(bits: int) -> Type:
    return Type(Kind.POINTER, bits)


def _vectors(scalar: Type, lanes: Sequence[int]) -> list[Type]:
    return [scalar.times(count) for count in lanes]


I1, I8, I16, I32, I64, I128, I256 = map(integer, (1, 8, 16, 32, 64, 128, 256))
F32, F64 = Type(Kind.FLOAT, 32), Type(Kind.FLOAT, 64)

MACHINE_INTEGERS = [I8, I16, I32, I64]
ODD_INTEGERS = [integer(bits) for bits in (2, 5, 12, 17, 24, 33, 48, 56, 63, 65, 96, 120)]
INTEGERS = [I1, *MACHINE_INTEGERS, *ODD_INTEGERS, I128, I256]
FLOATS = [F32, F64]

MASKS = _vectors(I1, (2, 3, 4, 8, 16, 32, 64))
INTEGER_VECTORS = [
    *_vectors(I8, (2, 3, 4, 8, 16, 32, 48)), *_vectors(I16, (2, 4, 8, 16)),
    *_vectors(I32, (2, 3, 4, 8, 16)), *_vectors(I64, (1, 2, 4)), *_vectors(I128, (2, 8)),
    integer(24).times(4),
]
FLOAT_VECTORS = [*_vectors(F32, (2, 3, 4, 8)), *_vectors(F64, (2, 3, 4))]


def pointers(bits: int) -> list[Type]:
    return [pointer(bits), *_vectors(pointer(bits), (2, 4, 16))]
