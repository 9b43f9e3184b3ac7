"""LLVM's scalar and vector types, and the ones that are tested."""

import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from fractions import Fraction


class Kind(Enum):
    INTEGER = "i"
    FLOAT = "f"
    POINTER = "p"


_FLOAT_NAMES = {16: "half", 32: "float", 64: "double", 80: "x86_fp80", 128: "fp128"}
_PRECISIONS = {16: 11, 32: 24, 64: 53, 80: 64, 128: 113}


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
            return _FLOAT_NAMES[self.bits]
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

    # A float's ordinal counts the magnitudes below its own. It is the bit pattern without the
    # sign, and without the leading bit that x86_fp80 stores.

    @property
    def precision(self) -> int:
        return _PRECISIONS[self.bits]

    @property
    def bias(self) -> int:
        return (1 << (14 if self.bits == 80 else self.bits - self.precision - 1)) - 1

    @property
    def infinite_ordinal(self) -> int:
        return 2 * self.bias + 1 << self.precision - 1

    def from_ordinal(self, ordinal: int) -> int:
        if self.bits != 80:
            return ordinal
        exponent, fraction = divmod(ordinal, 1 << 63)
        return exponent << 64 | (exponent != 0) << 63 | fraction

    def ordinal(self, value: int) -> int:
        value &= self.sign_bit - 1
        return value >> 64 << 63 | value % (1 << 63) if self.bits == 80 else value

    def from_float(self, value: float) -> int:
        if math.isnan(value):
            return self.from_ordinal(self.infinite_ordinal | 1 << self.precision - 2)
        ordinal = self.infinite_ordinal if value else 0
        if value and math.isfinite(value):
            exponent = max(math.frexp(value)[1] - 1, 1 - self.bias)
            units = round(abs(Fraction(value)) * Fraction(2)**(self.precision - 1 - exponent))
            ordinal = min(ordinal, (exponent + self.bias - 1 << self.precision - 1) + units)
        return self.from_ordinal(ordinal) | (self.sign_bit if math.copysign(1, value) < 0 else 0)

    def exact(self, value: int) -> Fraction | None:
        """The number that a float stands for, if it is finite."""
        if self.ordinal(value) >= self.infinite_ordinal:
            return None
        exponent, fraction = divmod(self.ordinal(value), 1 << self.precision - 1)
        units = fraction | (exponent != 0) << self.precision - 1
        scale = Fraction(2)**(max(exponent, 1) - self.bias - self.precision + 1)
        return (-units if value & self.sign_bit else units) * scale

    def to_float(self, value: int) -> float:
        """For float and double."""
        data = (value & self.ones).to_bytes(self.bits // 8, "little")
        return float(struct.unpack("<f" if self.bits == 32 else "<d", data)[0])

    def constant(self, *values: int) -> str:
        """A literal. A vector's lanes cycle through the values."""
        if self.lanes:
            lanes = (self.scalar.constant(values[i % len(values)]) for i in range(self.lanes))
            return "<" + ", ".join(f"{self.scalar} {lane}" for lane in lanes) + ">"
        if self.kind == Kind.FLOAT:
            return self._float_constant(values[0] & self.ones)
        if self.kind == Kind.POINTER:
            return f"inttoptr (i{self.bits} {self.signed(values[0])} to ptr)"
        return str(self.signed(values[0]))

    def _float_constant(self, value: int) -> str:
        if self.bits == 128:
            return f"0xL{value % (1 << 64):016X}{value >> 64:016X}"
        if self.bits in (16, 80):
            return f"0x{'H' if self.bits == 16 else 'K'}{value:0{self.bits // 4}X}"
        return f"0x{F64.from_float(self.to_float(value)):016X}"

    def label(self, value: int) -> str:
        """A lane's value, spelled to fit in a symbol."""
        if self.kind != Kind.FLOAT:
            return str(self.signed(value)).replace("-", "minus")
        if self.bits not in (32, 64):
            return hex(value)
        sign = "minus" if value & self.sign_bit else ""
        return sign + repr(math.fabs(self.to_float(value))).replace("+", "").replace("-", "_")


def integer(bits: int) -> Type:
    return Type(Kind.INTEGER, bits)


def pointer(bits: int) -> Type:
    return Type(Kind.POINTER, bits)


def _vectors(scalar: Type, lanes: Sequence[int]) -> list[Type]:
    return [scalar.times(count) for count in lanes]


I1, I8, I16, I32, I64, I128, I256 = map(integer, (1, 8, 16, 32, 64, 128, 256))
F16, F32, F64, F80, F128 = (Type(Kind.FLOAT, bits) for bits in _FLOAT_NAMES)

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


def other_floats(architecture: str) -> list[Type]:
    if architecture != "x86_64":
        return [F16, F16.times(3)]
    return [F16, F80, F128, F16.times(3), F16.times(8), F80.times(2), F128.times(2)]


def pointers(bits: int) -> list[Type]:
    return [pointer(bits), *_vectors(pointer(bits), (2, 4, 16))]
