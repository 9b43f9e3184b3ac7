"""Random C types, and the places within objects of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random

from crosstest.suites.generated.integers import INT, INTS, UNSIGNED, Int


@dataclass(frozen=True)
class Aggregate:
    name: str
    kind: str  # "struct", "union" or "array". An array is a struct's one member, so it is a value.
    members: tuple["Type", ...]
    size: int
    alignment: int
    has_padding: bool
    # Of the members that are bit-fields.
    widths: tuple[int, ...] = ()

    def __str__(self) -> str:
        return self.name

    def definition(self) -> str:
        if self.kind == "array":
            return f"typedef struct {{ {self.members[0]} at[{len(self.members)}]; }} {self};"
        widths = [f" : {width}" for width in self.widths] or [""] * len(self.members)
        members = (f"{member} m{i}{widths[i]};" for i, member in enumerate(self.members))
        return f"typedef {self.kind} {{ {' '.join(members)} }} {self};"


# A float is only ever copied, since its bits are arbitrary.
Type = Int | Aggregate | str
_FLOATS = {"float": 4, "double": 8}


def size_of(kind: Type) -> int:
    if isinstance(kind, str):
        return _FLOATS[kind]
    return kind.size if isinstance(kind, Aggregate) else kind.bits // 8


def has_padding(kind: Type) -> bool:
    return isinstance(kind, Aggregate) and kind.has_padding


def _alignment_of(kind: Type) -> int:
    return kind.alignment if isinstance(kind, Aggregate) else size_of(kind)


def _aggregate(name: str, kind: str, members: list[Type]) -> Aggregate:
    alignment, end = max(map(_alignment_of, members)), 0
    for member in members:
        start = 0 if kind == "union" else end + -end % _alignment_of(member)
        end = max(end, start + size_of(member))
    size = end + -end % alignment
    filled = min(map(size_of, members)) if kind == "union" else sum(map(size_of, members))
    return Aggregate(name, kind, tuple(members), size, alignment,
                     filled < size or any(map(has_padding, members)))


def aggregates(rng: Random, prefix: str, scalars: list[Int]) -> list[Aggregate]:
    """A few, each after those that it contains."""
    made: list[Aggregate] = []
    plain: list[Type] = [*scalars, *_FLOATS]

    def add(kind: str, members: list[Type]) -> Aggregate:
        made.append(_aggregate(f"{prefix}_{kind}{len(made)}", kind, members))
        return made[-1]

    for _ in range(rng.randint(2, 4)):
        parts: list[Type] = [*scalars, *scalars, rng.choice([*_FLOATS]),
                             *(part for part in made if part.size <= 48)]
        form = rng.choice(["struct", "struct", "dense", "array", "array", "union", "bits"])
        if form == "array":
            add(form, [rng.choice(parts)] * rng.choice([2, 3, 4, 5, 8]))
        elif form == "union":  # Its members are of one size, so no store leaves bytes unspecified.
            size = rng.choice([8, 8, 16])
            lanes: list[Type] = [*rng.sample(INTS, 2), rng.choice(plain)]
            add(form, [add("array", [lane] * (size // size_of(lane))) for lane in lanes])
        elif form == "bits":
            fields = [rng.choice([INT, UNSIGNED]) for _ in range(3)]
            made.append(Aggregate(f"{prefix}_bits{len(made)}", "struct", tuple(fields), 4, 4, True,
                                  tuple(rng.randint(2, 10) for _ in fields)))
        else:
            members = rng.choices(parts, k=rng.randint(2, 4))
            add("struct", sorted(members, key=_alignment_of, reverse=True) if form == "dense"
                else members)
    return made


@dataclass(frozen=True)
class Place:
    """An lvalue."""
    text: str
    type: Type
    # That of the scope which it is sure to outlive; 0 is the program's.
    depth: int
    # The variable that it is in, if no pointer leads to it.
    variable: str | None
    # A bit-field has no address, and a pointer into a union loses its right to pun.
    is_addressable: bool = True

    def __str__(self) -> str:
        return self.text

    def member(self, rng: Random, index: Callable[[int], str]) -> "Place":
        """`index` gives an expression that is less than its argument."""
        whole = self.type
        assert isinstance(whole, Aggregate)
        which = rng.randrange(len(whole.members))
        path = f".at[{index(len(whole.members))}]" if whole.kind == "array" else f".m{which}"
        is_plain = whole.kind != "union" and not whole.widths
        return replace(self, text=self.text + path, type=whole.members[which],
                       is_addressable=self.is_addressable and is_plain)


def initializer(kind: Type, integer: Callable[[Int], str]) -> str:
    if not isinstance(kind, Aggregate):
        return integer(kind) if isinstance(kind, Int) else "1.5"
    members = kind.members[:1] if kind.kind == "union" else kind.members
    inner = ", ".join(initializer(member, integer) for member in members)
    return f"{{{{{inner}}}}}" if kind.kind == "array" else f"{{{inner}}}"
