"""Loops in a row and in nests, which hand counters, sums and pointers on to each other.

A pass rewrites several of a function's loops before it repairs the function, so each loop here
is simple, and what is tested is how they meet.
"""

from random import Random

_MOST_TURNS = 45
_LENGTH = 256  # Of each array: room for a pointer that has walked, and for a record on each turn.
_ARRAYS = ("p", "q", "own", "other", "shared")
_POINTERS = ("r", "s")
_SCALARS = ("x", "y", "z")
# The condition of each loop holds only while 0 <= I <= _MOST_TURNS.
_LOOPS = (
    *["for (I = 0; I < N; ++I) {BODY}"] * 4, *["I = 0; do {BODY} while (++I < N);"] * 3,
    "for (I = 0; I != N; ++I) {BODY}", "for (I = N; I > 0; --I) {BODY}",
    "I = N; do {BODY} while (I-- != 0);", "for (I = 1; I <= N; I += 2) {BODY}",
    "for (; I < N && I >= 0; ++I) {BODY}", "for (I = 0; I < N && I < m; ++I) {BODY}",
)


class _Writer:
    def __init__(self, rng: Random) -> None:
        self.rng = rng
        self.labels = 0

    def _base(self) -> str:
        return self.rng.choice(_ARRAYS + _POINTERS)

    def _cell(self, counter: str) -> str:
        rng = self.rng
        index = rng.choice([*[counter] * 8, f"{counter} + 1", f"{counter} + {rng.randrange(20)}",
                            f"50 - {counter}", f"2 * {counter} + {rng.randrange(2)}",
                            f"{counter} + m", str(rng.randrange(6)), "m"])
        return f"{self._base()}[{index}]"

    def _value(self, counter: str) -> str:
        rng = self.rng
        first, second = (rng.choice([self._cell(counter), self._cell(counter), counter,
                                     rng.choice([*_SCALARS, "0", "m"])]) for _ in range(2))
        return rng.choice([first, first, f"((T){first} {rng.choice('+-^&')} (T){second})"])

    def _condition(self, counter: str) -> str:
        return self.rng.choice(["m & 1", "m > 9", f"{counter} >= m", f"{counter} == m", "x & 4",
                                f"{self._cell(counter)} & 2", f"{counter} < {self._base()}[3]"])

    def _step(self, counter: str, exits: list[str]) -> str:
        rng, value = self.rng, self._value(counter)
        kind = rng.choices(range(6), [8, 4, 1, 3, 2, 1])[0]
        if kind == 0:
            return f"{self._cell(counter)} {rng.choice(['=', '=', '+='])} {value};"
        if kind == 1:
            return f"{rng.choice(_SCALARS)} {rng.choice(['+=', '+=', '^=', '='])} {value};"
        if kind == 2:
            base, fields = self._base(), rng.randint(2, 4)
            return " ".join(f"{base}[{fields} * {counter} + {field}] = {self._value(counter)};"
                            for field in rng.sample(range(fields), fields))
        if kind == 3:
            otherwise = self._step(counter, exits) if rng.random() < 0.4 else ""
            return (f"if ({self._condition(counter)}) {{ {self._step(counter, exits)} }}"
                    f" else {{ {otherwise} }}")
        if kind == 4:
            return f"if ({self._condition(counter)}) {rng.choice(exits)};"
        return f"{rng.choice(_SCALARS)} += {rng.randint(1, 5)};"

    def _loop(self, exits: list[str]) -> str:
        rng = self.rng
        counter, before = rng.choice("ijk"), ""
        count = rng.choice([0, 1, 1, 1, 2, 3])
        steps = [self._step(counter, ["break", *exits]) for _ in range(count)]
        if rng.random() < 0.3:
            pointer = rng.choice(_POINTERS)
            before = f"{pointer} = {rng.choice(_ARRAYS)};"
            use = rng.choice(["", f"*{pointer} = {self._value(counter)};", f"x += *{pointer};"])
            steps.append(f"{use} ++{pointer};")
        bound = rng.choice(["n", "n", "n", "m", str(rng.choice([3, 16, 33]))])
        loop = rng.choice(_LOOPS).replace("I", counter).replace("N", bound)
        return before + loop.replace("BODY", " ".join(steps))

    def block(self, depth: int, exits: list[str]) -> str:
        rng, parts = self.rng, []
        self.labels += 1
        label = f"end{self.labels}"
        exits = [*exits, f"goto {label}"]
        for _ in range(rng.randint(1, 3)):
            kind = rng.random() if depth > 0 else 1
            if kind < 0.25:
                parts.append(f"{{ int rounds = m % 3; do {self.block(depth - 1, exits)}"
                             " while (rounds-- > 0); }")
            elif kind < 0.4:
                parts.append(f"if (n & {rng.choice('124')}) {self.block(depth - 1, exits)}"
                             f" else {self.block(depth - 1, exits)}")
            else:
                parts.append(self._loop(exits))
        return "{\n  " + "\n  ".join(parts) + f"\n  {label}:; }}"


def case(rng: Random, name: str) -> str:
    element = rng.choice(["uint8_t", "uint16_t", "uint32_t", "uint32_t", "uint64_t"])
    is_restricted = rng.random() < 0.3
    pointer = "T* restrict" if is_restricted else "T*"
    results = rng.sample([*_SCALARS, *"ijk", "*r", "*s"], rng.randint(0, 5))
    return f"""
#define T {element}
#define shared {name}_shared
static T shared[{_LENGTH}];
static NOINLINE void {name}_loops({pointer} p, {pointer} q, int n, int m) {{
  T own[{_LENGTH}], other[{_LENGTH}], *r = p, *s = own, x = 1, y = n, z = m;
  int i = 0; int64_t j = 0; {rng.choice(['unsigned', 'size_t', 'uint8_t', 'int16_t'])} k = 0;
  for (int at = 0; at < {_LENGTH}; ++at) own[at] = at * 5 + n, other[at] = at ^ m;
  {_Writer(rng).block(2, [])}
  {' '.join(f'mix({result});' for result in results)}
  for (int at = 0; at < {_LENGTH}; ++at) z = z * 3 + own[at] + (other[at] >> 1);
  mix(z);
}}
static void {name}(void) {{
  static T all[{2 * _LENGTH}];
  for (int n = 0; n <= {_MOST_TURNS}; ++n) {{
    fill(all, sizeof all, n);
    {name}_loops(all, all + {_LENGTH if is_restricted else 'n * 7 % 19'}, hidden(n),
                 hidden(n * 11 % {_MOST_TURNS}));
    mix_bytes(all, sizeof all); mix_bytes(shared, sizeof shared);
  }}
}}
#undef shared
#undef T"""
