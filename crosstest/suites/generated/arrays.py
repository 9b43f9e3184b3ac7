"""Loops over arrays that may overlap, run for each trip count around the vectors' widths.

Every array ends at an unmapped page, so an access that the source doesn't make can fault.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

from crosstest.suites.generated.integers import INT, INTS, UNSIGNED, Expressions, Int, Value, any_of

_MOST_TURNS = 70
_ELEMENTS: Sequence[Int | str] = (*INTS, INT, UNSIGNED, "float", "double")
_COUNTERS = ("int", "int", "unsigned", "size_t", "size_t", "int64_t", "uint8_t", "int16_t")
_HEADERS = (
    *["for (I i = 0; i < n; ++i)"] * 6, "for (I i = 0; i != n; i++)", "for (I i = 1; i < n; ++i)",
    "for (I i = 0; i + 1 <= n; ++i)", "for (I i = 0; i < n; i += 2)", "for (I i = n; i-- > 0;)",
    "for (int i = (int)n - 1; i >= 0; --i)", "for (int i = 0; i <= (int)n - 1; ++i)",
    "for (I i = 0, left = n; left > 0; --left, ++i)", "for (I i = n / 3; i < n; ++i)",
)


@dataclass
class _Array:
    name: str
    element: Int | str
    stride: int
    reach: int = 0  # The greatest constant in its indices.

    def size(self, turns: str) -> str:
        """In elements."""
        return f"({turns} ? ({turns} - 1) * {self.stride} + {self.reach + 1} : 0)"


class _Kernel:
    """Writes `a` and `b`, and reads those, `c`, the cell `*k`, and `few` where `i < m`."""

    def __init__(self, rng: Random, element: Int | str) -> None:
        self.rng, self.element = rng, element
        self.is_plain = rng.random() < 0.7
        own: Sequence[Int | str] = [element]
        others = INTS if isinstance(element, Int) else own
        self.arrays = [_Array(name, rng.choice(others if name != "a" and self._rarely() else own),
                              rng.choice([2, 3]) if self._rarely() else 1) for name in "abc"]
        self.total: Int | str = rng.choice([element, rng.choice(others)])
        self.pragma = ""
        wide = isinstance(element, Int) and element.bits == 64
        lanes = Int(64 if wide else 32, rng.random() < 0.5)
        self.integers = Expressions(rng, self._integer, None if self._rarely() else lanes)

    def _rarely(self) -> bool:
        return self.rng.random() < (0.06 if self.is_plain else 0.35)

    def cell(self, array: _Array) -> str:
        offset = self.rng.choice([0, 0, 0, 0, 1]) + (self.rng.randrange(9) if self._rarely() else 0)
        array.reach = max(array.reach, offset)
        scaled = "i" if array.stride == 1 else f"i * {array.stride}"
        index = f"(n - 1 - i) * {array.stride}" if self._rarely() and self._rarely() else scaled
        return f"{array.name}[{index} + {offset}]".replace(" + 0]", "]")

    def _scalar(self) -> str:
        if self._rarely():
            return self.rng.choice(["*k", "(i < m ? few[i] : x)", "previous"])
        return "x"

    def _integer(self) -> Value:
        array = self.rng.choice(self.arrays)
        assert isinstance(array.element, Int) and isinstance(self.element, Int)
        if self.rng.random() < 0.7:
            return any_of(array.element, self.cell(array))
        return self.rng.choice([Value("i", 0, _MOST_TURNS), any_of(self.element, self._scalar())])

    def _float(self, depth: int) -> str:
        rng = self.rng
        if depth == 0:
            if rng.random() < 0.7:
                return self.cell(rng.choice(self.arrays))
            return rng.choice([self._scalar(), "0.5F", "-0.0F", f"({self.element})i"])
        a, b = self._float(rng.randrange(depth)), self._float(rng.randrange(depth))
        return rng.choice([f"({a} + {b})", f"({a} - {b})", f"({a} * {b})", f"({a} / {b})",
                           f"({a} < {b} ? {a} : {b})", f"-({a})", f"__builtin_fabs({a})"])

    def value(self) -> str:
        depth = self.rng.randint(0, 2)
        is_int = isinstance(self.element, Int)
        return str(self.integers.value(depth)) if is_int else self._float(depth)

    def condition(self) -> str:
        if self.rng.random() < 0.25:
            return self.rng.choice(["(m > 9)", "(m == 0)", "(i < m)", "(i & 1)"])
        if isinstance(self.element, Int):
            return self.integers.condition(self.rng.randrange(2))
        return f"({self._float(0)} {self.rng.choice(['<', '>=', '!='])} {self._float(1)})"

    def _reduction(self) -> str:
        rng, value = self.rng, f"({self.total})({self.value()})"
        forms = [f"{{ {self.total} v = {value}; if (v {rng.choice('<>')} total) total = v; }}",
                 f"total = {value};"]
        if isinstance(self.total, Int):
            unsigned = Int(max(self.total.bits, 32), False)
            forms += [f"total = ({unsigned})total {sign} {value};" for sign in "+++-*^|&"]
            forms += [f"total = {value} - ({unsigned})total;"]
        else:
            forms += [f"total {sign}= {value};" for sign in "++-*"]
        return rng.choice(forms)

    def statement(self) -> str:
        rng = self.rng
        if self._rarely():
            return rng.choice([
                f"if {self.condition()} {rng.choice(['break', 'continue'])};",
                f"previous = {self.value()};", f"*k = {self.value()};", "if (i < m) few[i] = x;",
                f"{self.cell(self.arrays[1])} = total != 0;"])
        if rng.random() < 0.25:
            otherwise = f" else {{ {self.statement()} }}" if rng.random() < 0.4 else ""
            return f"if {self.condition()} {{ {self.statement()} }}{otherwise}"
        if rng.random() < 0.35:
            return self._reduction()
        return f"{self.cell(self.arrays[rng.random() < 0.2])} = {self.value()};"

    def computation(self) -> str:
        if not isinstance(self.element, Int) and self.rng.random() < 0.25:
            # Sums of small whole numbers are exact in any order.
            self.pragma = '_Pragma("clang fp reassociate(on)")'
            return f"total += {self.cell(self.arrays[0])} * {self.cell(self.arrays[1])};"
        return " ".join(self.statement() for _ in range(self.rng.choice([1, 1, 2, 3])))

    def idiom(self) -> str:
        """What memset, memcpy or memmove would do, or very nearly."""
        rng, (a, b, c) = self.rng, self.arrays
        constants = (["0", "-1", "1", "0x5a5a5a5a5a5a5a5a", "0x01020102"]
                     if isinstance(self.element, Int) else ["0", "-0.0", "1"])

        def source() -> str:
            copied = self.cell(rng.choice([a, b, c, c]))
            return rng.choice([rng.choice(constants), self._scalar(), copied, copied])

        body = [f"{self.cell(to)} = {source()};"
                for to in rng.choice([[a], [a], [a], [a, a], [a, b]])]
        body += [self.statement()] if rng.random() < 0.2 else []
        return " ".join(rng.sample(body, len(body)))


def _driver(rng: Random, name: str, kernel: _Kernel, overlaps: bool) -> str:
    """Where they overlap, `a` and each array of its type are `shift` elements apart."""
    element, (a, *others) = kernel.element, kernel.arrays
    shared = [array for array in others if overlaps and array.element == element
              and rng.random() < 0.7]
    shifts = [0, *rng.sample([1, -1, 2, -2, 3, -3, 4, -4, 7, -7, 8, 15, -15, 16, -16, 31, -33], 5)]
    lines = [f"size_t size = {' + '.join(array.size('n') for array in [a, *shared])}"
             f"{' + 80' if shared else ''};",
             f"{element}* all = region(0, size * sizeof *all);", "SET(all, size);",
             f"{element}* a = all{' + 40' if shared else ''};"]
    for index, array in enumerate(others, 1):
        size, pointer = array.size("n"), array.name
        lines += [f"{element}* {pointer} = a + shift * {3 - 2 * index};" if array in shared else
                  f"{array.element}* {pointer} = region({index}, {size} * sizeof *{pointer});"
                  f" SET({pointer}, {size});"]
    cell = "n > 0 ? a + n / 2 : NULL" if overlaps and rng.random() < 0.5 else "n > 0 ? &cell : NULL"
    turns = [f"for (int n = 0; n <= {_MOST_TURNS}; n += n < 35 || n > 61 ? 1 : 9)"] * 4
    turns += [f"for (const int n = {rng.choice([1, 2, 3, 4, 5, 8, 15, 16, 17, 32, 64])}; once--;)"]
    is_int = isinstance(element, Int)
    setter = ("fill(p, count * sizeof *p, n + #p[0])" if is_int else
              "for (size_t j = 0; j < count; ++j) p[j] = (int)((j + n) * sizeof #count % 19) - 9")
    shower = ("mix_bytes(p, count * sizeof *p)" if is_int else
              "for (size_t j = 0; j < count; ++j) mix_float(p[j])")
    setup = "\n    ".join(lines)
    return f"""
#define SET(p, count) {setter}
#define SHOW(p, count) {shower}
static void {name}(void) {{
  static const int shifts[] = {{{', '.join(map(str, shifts if shared else [0]))}}};
  for (size_t s = 0, once = 1; s < sizeof shifts / sizeof *shifts; ++s, once = 1)
  {rng.choice(turns)} {{
    const int shift = shifts[s], m = hidden(n * 5 % 7 * n / 6);
    {setup}
    {element} cell = 5, *few = region(3, m * sizeof *few);
    SET(few, m);
    {'mix' if is_int else 'mix_float'}({name}_loop(a, b, c, {cell}, few, n, m, hidden(n % 5)));
    SHOW(all, size); SHOW(b, {others[0].size('n')}); SHOW(few, m); SHOW((&cell), 1);
  }}
}}
#undef SET
#undef SHOW"""


def _case(rng: Random, name: str, write: Callable[[_Kernel], str]) -> str:
    element = rng.choice(_ELEMENTS)
    kernel = _Kernel(rng, element)
    body, counter = write(kernel), rng.choice(_COUNTERS)
    is_restricted = rng.random() < 0.3
    pointer = "* restrict" if is_restricted else "*"
    arrays = ", ".join(f"{array.element}{pointer} {array.name}" for array in kernel.arrays)
    header = rng.choice(_HEADERS).replace("I ", f"{counter} ")
    if rng.random() < 0.15:
        header = f"for (int round = 0; round < m % 3; ++round) {header}"
    return f"""
static {rng.choice(['NOINLINE', 'NOINLINE', 'ALWAYS_INLINE'])} {kernel.total} {name}_loop(
    {arrays}, {element}{pointer} k, {element}{pointer} few, {counter} n, int m, {element} x) {{
  {kernel.pragma}
  {kernel.total} total = {rng.choice(['0', '-1', '7', 'x'])};
  {element} previous = 2;
  {header} {{ {body} }}
  return total;
}}{_driver(rng, name, kernel, overlaps=not is_restricted)}"""


def computation(rng: Random, name: str) -> str:
    return _case(rng, name, _Kernel.computation)


def idiom(rng: Random, name: str) -> str:
    return _case(rng, name, _Kernel.idiom)
