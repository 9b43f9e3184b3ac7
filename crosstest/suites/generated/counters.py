"""Loops whose counters start near where they wrap, at every width."""

import operator
from dataclasses import dataclass
from random import Random

from crosstest.suites.generated.integers import INT, INTS, Int

_TYPES = [*INTS, *INTS, *(Int(bits, is_signed) for bits in (3, 7, 13, 31, 33, 63)
                          for is_signed in (True, False))]
_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
          "!=": operator.ne}
_MOST_TURNS = 300
_TABLE = 2048


@dataclass(frozen=True)
class _Loop:
    counter: Int
    compared: Int  # The counter is converted to this for its test.
    relation: str
    step: int
    tests_last: bool
    may_wrap: bool

    def values(self, start: int, bound: int) -> list[int] | None:
        """The counter in each turn; None if the loop overflows or goes on too long."""
        values: list[int] = []
        at = start
        while _TESTS[self.relation](self.compared.wrap(at), bound) or self.tests_last > len(values):
            values.append(at)
            overflows = not self.may_wrap and not self.counter.holds(at + self.step)
            if overflows or len(values) > _MOST_TURNS:
                return None
            at = self.counter.wrap(at + self.step)
        return values

    def text(self, body: str) -> str:
        test = f"({self.compared})i {self.relation} bound"
        wraps_by_itself = self.counter in INTS and (self.counter.bits < 32
                                                    or not self.counter.is_signed)
        if self.may_wrap and not wraps_by_itself:
            unsigned = Int(self.counter.bits, False)
            advance = f"i = ({unsigned})i + {unsigned.literal(self.step)}"
        else:
            advance = f"i {'+' if self.step > 0 else '-'}= {abs(self.step)}"
        if self.tests_last:
            return f"do {{ {body} {advance}; }} while ({test});"
        return f"for (; {test}; {advance}) {{ {body} }}"


def _loop(rng: Random) -> _Loop:
    counter = rng.choice([*_TYPES, INT, INT, INT])
    may_wrap = not counter.is_signed or counter.bits < 32 or rng.random() < 0.3
    return _Loop(counter, rng.choice([counter, counter, rng.choice(INTS)]), rng.choice([*_TESTS]),
                 rng.choice([1, 1, 1, -1, -1, 2, -2, 3, -3]), rng.random() < 0.25, may_wrap)


def _body(rng: Random, counter: Int, first: int) -> str:
    """Each index is near the table's middle only if the sum in it wraps as it should."""
    unsigned = Int(counter.bits, False)
    distance = f"({unsigned})(({unsigned})i - {unsigned.literal(first - _TABLE // 2)})"
    indices = [distance if counter.bits > 11 else f"({unsigned})i", "(uint8_t)i", "128 + (int8_t)i"]
    cell = f"table[{rng.choice([indices[0], *indices])}]"
    return " ".join(rng.choices([
        f"sum += {cell};", f"{cell} += (uint32_t)i;", f"{cell} = 0;", "sum += (int64_t)i;",
        "sum += 3;", "++turns;", "turns += 77; sum += turns;", "mix(i);", "last = i;",
        f"sum += i {rng.choice([*_TESTS])} {counter.literal(counter.edge(rng))};",
        f"sum ^= ({rng.choice(INTS)})((uint64_t)i * {rng.choice([2, 3, 4, 255])});",
        f"if ({cell} % 64 == 1) break;",
    ], k=rng.randint(1, 3)))


def case(rng: Random, name: str) -> str:
    runs: list[tuple[int, int]] = []
    while len(runs) < 2:
        loop, runs = _loop(rng), []
        first = loop.counter.edge(rng) - loop.step * rng.choice([0, 0, 2, 9, 40])
        for _ in range(8):
            start = loop.counter.wrap(first + rng.choice([0, rng.randint(-3, 3)]))
            turns = rng.choice([0, 1, 2, 3, 4, 7, 8, 16, 17, 33, 70, 255, 256])
            bound = loop.compared.wrap(start + loop.step * turns + rng.choice([0, 0, 1, -1]))
            if loop.values(start, bound) is not None:
                runs.append((start, bound))
    known = rng.choice(["{}", "{}", "hidden({})"]), rng.choice(["{}", "hidden({})"])
    calls = "\n".join(f"  mix({name}_loop(table, {known[0].format(loop.counter.literal(start))}, "
                      f"{known[1].format(loop.compared.literal(bound))}));"
                      for start, bound in runs)
    return f"""
static {rng.choice(['NOINLINE', 'ALWAYS_INLINE'])} uint64_t {name}_loop(
    uint32_t* table, {loop.counter} i, {loop.compared} bound) {{
  uint64_t sum = 0;
  {rng.choice([kind for kind in INTS if not kind.is_signed])} turns = 0;
  {loop.counter} last = 1;
  {loop.text(_body(rng, loop.counter, first))}
  return sum * 5 + turns * (uint64_t)3 + (uint64_t)last{rng.choice(['', ' + (uint64_t)i * 7'])};
}}
static void {name}(void) {{
  uint32_t* table = region(0, {_TABLE} * 4);
  fill(table, {_TABLE} * 4, 1);
{calls}
  mix_bytes(table, {_TABLE} * 4);
}}"""
