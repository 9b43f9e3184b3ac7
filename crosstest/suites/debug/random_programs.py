"""Seeded C programs whose variables a debugger can check.

Each statement has a line to itself, and each variable an initialiser. Nothing is undefined and
nothing recurses. Every PROBE counts a tick, which tells one visit to a line from another.
"""

import random
from dataclasses import dataclass, field

PROBE = "ticks = ticks + 1;"
CALL = "/* call */"

_INTEGERS = ("uint8_t", "int8_t", "uint16_t", "int16_t", "uint32_t", "int32_t", "uint64_t",
             "int64_t", "_Bool", "uint32_t", "int32_t")
_FLOATS = ("float", "double")
_LENGTH = 8
_PRELUDE = """\
#include <stdint.h>
struct pair { int32_t a; uint16_t b; int64_t c; };
volatile uint32_t ticks, input = 2463534242u, output;
uint32_t table[64];
__attribute__((noinline)) void escape(uint32_t *p) { *p += input; }
""".splitlines()
_CELLS = 72  # Too many to be split into scalars.
_IDIOMS_PRELUDE = f"""\
struct grid {{ uint32_t cells[{_CELLS}]; }};
static void put(uint32_t *p, uint32_t x) {{
*p = x;
{PROBE}
*p = x + 1;
}}
__attribute__((noinline)) static struct grid bump(struct grid g, uint32_t k) {{
struct grid h = {{{{k}}}};
g.cells[3] = k;
h.cells[5] = k;
table[60] = k;
g.cells[3] = k + 1;
h.cells[5] = g.cells[k & 7];
{PROBE}
g.cells[4] = 9;
{PROBE}
return h;
}}
""".splitlines()


@dataclass
class _Scope:
    integers: list[str] = field(default_factory=list)
    floats: list[str] = field(default_factory=list)
    counters: list[str] = field(default_factory=list)
    arrays: list[str] = field(default_factory=list)
    pairs: list[str] = field(default_factory=list)
    grids: list[str] = field(default_factory=list)

    def inner(self) -> "_Scope":
        return _Scope(self.integers[:], self.floats[:], self.counters[:], self.arrays[:],
                      self.pairs[:], self.grids[:])


class _Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.lines = list(_PRELUDE)
        # Each function so far, with its number of parameters and the statements that it runs.
        self.callees: list[tuple[str, int, int]] = []
        self.num_names = 0
        self.work = 0

    def _name(self, prefix: str) -> str:
        self.num_names += 1
        return f"{prefix}{self.num_names}"

    def _leaf(self, scope: _Scope) -> str:
        choice = self.random.random()
        if choice < 0.15 or not scope.integers:
            return f"{self.random.choice([1, 3, 7, 100, 65521, 0xfffffff0])}u"
        if choice < 0.25 and scope.arrays:
            return self._element(scope)
        return self.random.choice(scope.integers + scope.counters)

    def _element(self, scope: _Scope) -> str:
        index = self.random.choice([*scope.integers[:2], *scope.counters, "1"])
        return f"{self.random.choice(scope.arrays)}[{index} & {_LENGTH - 1}]"

    def _expression(self, scope: _Scope, depth: int = 2) -> str:
        if depth == 0 or self.random.random() < 0.25:
            return self._leaf(scope)
        left, right = self._expression(scope, depth - 1), self._expression(scope, depth - 1)
        kind = self.random.choice(["uint32_t", "uint32_t", "uint64_t"])
        return "(" + self.random.choice([
            *(f"({kind}){left} {operator} ({kind}){right}" for operator in "++-*^&|"),
            f"(int32_t){left} >> {self.random.randrange(1, 20)}",
            f"({kind}){left} >> {self.random.randrange(1, 20)}",
            f"(int32_t){left} {self.random.choice('/%')} {self.random.randrange(2, 9)}",
            f"{left} {self.random.choice(['<', '==', '>='])} {right}"]) + ")"

    def _condition(self, scope: _Scope) -> str:
        def test() -> str:
            return f"({self._leaf(scope)} & {1 << self.random.randrange(3)})"

        return self.random.choice([test(), test(), f"{test()} && {test()}",
                                   f"{test()} || {test()}"])

    def _declare(self, scope: _Scope) -> str:
        name, value, choice = self._name("v"), self._expression(scope), self.random.random()
        if choice < 0.12:
            scope.floats.append(name)
            return f"{self.random.choice(_FLOATS)} {name} = (uint16_t){value} * 0.5f;"
        if choice < 0.24:
            declaration = f"struct pair {name} = {{{value}, 5, {self._leaf(scope)}}};"
            scope.pairs.append(name)
            scope.integers += [f"{name}.{member}" for member in "abc"]
            return declaration
        if choice < 0.32:
            scope.arrays.append(name)
            return f"uint32_t {name}[{_LENGTH}] = {{{value}, 2, 3}};"
        scope.integers.append(name)
        return f"{self.random.choice(_INTEGERS)} {name} = {value};"

    def _simple(self, scope: _Scope, turns: int) -> str:
        target, choice = self.random.choice(scope.integers), self.random.random()
        callees = [callee for callee in self.callees if callee[2] * turns < 150]
        if choice < 0.2 and callees:
            name, count, work = self.random.choice(callees)
            self.work += work * turns
            arguments = ", ".join(self._expression(scope, 1) for _ in range(count))
            return f"{target} = {name}({arguments}); {CALL}"
        if choice < 0.3 and scope.arrays:
            return self.random.choice([f"{self._element(scope)} = {self._expression(scope)};",
                                       f"escape(&{self._element(scope)}); {CALL}"])
        if choice < 0.4 and scope.floats:
            name = self.random.choice(scope.floats)
            return self.random.choice([f"{name} = {name} * 0.25f + (uint8_t){target};",
                                       f"{target} = {name} > 40;"])
        if choice < 0.45 and scope.pairs:
            return f"{self.random.choice(scope.pairs)} = {self.random.choice(scope.pairs)};"
        if choice < 0.55:
            return f"output = {self._expression(scope, 1)};"
        return f"{target} = {self._expression(scope)};"

    def _nested(self, opening: str, scope: _Scope, depth: int, turns: int) -> None:
        self.lines.append(opening + " {")
        self._block(scope.inner(), self.random.randint(1, 4), depth + 1, turns)
        self.lines.append("}")

    def _loop(self, scope: _Scope, depth: int, turns: int) -> None:
        counter, inner = self._name("i"), scope.inner()
        inner.counters.append(counter)
        if self.random.random() < 0.3:
            # One without a probe, which may be unrolled, unswitched or vectorised.
            total, step = self.random.choice(scope.integers), self._leaf(scope)
            guard = self.random.choice(["", f"if ({self._leaf(scope)} & 2)"])
            self.lines += [f"for (int {counter} = 0; {counter} < (input & 7) + 9; {counter}++) {{",
                           guard, f"table[{counter}] += (uint32_t){step} + {counter};",
                           f"{total} = {total} ^ table[{counter} + 20];", "}"]
            self.work += 22 * turns
            return
        bound = self.random.choice(["3", f"({self._leaf(scope)} & 1) + 2"])
        self._nested(f"for (int {counter} = 0; {counter} < {bound}; {counter}++)", inner, depth,
                     3 * turns)

    def _block(self, scope: _Scope, size: int, depth: int, turns: int) -> None:
        for _ in range(size):
            self.work += turns
            choice = self.random.random()
            if choice < 0.25 or not scope.integers:
                self.lines.append(self._declare(scope))
            elif choice < 0.4 and depth < 3:
                self._nested(f"if ({self._condition(scope)})", scope, depth, turns)
                if self.random.random() < 0.5:
                    self._nested("else", scope, depth, turns)
            elif choice < 0.52 and turns < 9:
                self._loop(scope, depth, turns)
            elif choice < 0.56 and depth < 2:
                self.lines.append(f"switch ({self._leaf(scope)} & 3) {{")
                for case in range(3):
                    self._nested(f"case {case}:", scope, 3, turns)
                    self.lines.append(self.random.choice(["", "break;", "break;"]))
                self.lines.append("}")
            else:
                self.lines.append(self._simple(scope, turns))
            if self.random.random() < 0.4:
                self.lines.append(PROBE)

    def _function(self, size: int) -> None:
        name, self.work = self._name("f"), 0
        scope = _Scope([self._name("p") for _ in range(self.random.choice([1, 2, 3, 8]))])
        parameters = [f"{self.random.choice(_INTEGERS)} {each}" for each in scope.integers]
        attribute = self.random.choice(["", "", "__attribute__((noinline)) "])
        self.lines += [f"{attribute}static uint32_t {name}({', '.join(parameters)}) {{", PROBE]
        self._block(scope, size, 0, 1)
        kept = self.random.sample(scope.integers, (len(scope.integers) + 1) // 2)
        self.lines += [PROBE, f"return {' ^ '.join(kept)};", "}"]
        self.callees.append((name, len(parameters), self.work))

    def program(self) -> str:
        for size in 2, 4, 6, 10, 16:
            self._function(size)
        self.lines.append("int main(void) {")
        for name, count, _ in self.callees[2:]:
            arguments = ", ".join(f"input >> {i}" for i in range(count))
            self.lines.append(f"output = {name}({arguments}); {CALL}")
        return "\n".join([*self.lines, "return 0;", "}", ""])


class _IdiomGenerator(_Generator):
    """Adds the shapes that the passes over memory, loops and switches look for."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.lines += _IDIOMS_PRELUDE

    def _cell(self, scope: _Scope) -> str:
        index = self.random.choice(["1", "2", f"{self._leaf(scope)} & 7"])
        return f"{self.random.choice(scope.grids)}.cells[{index}]"

    def _new_grid(self, scope: _Scope) -> list[str]:
        value = self._expression(scope, 1)
        firsts = [f"{{{{{value}, 2}}}};"]
        for other in scope.grids[-1:]:
            firsts += [f"{other};", f"{other};", f"bump({other}, {value}); {CALL}"]
        scope.grids.append(self._name("g"))
        return [f"struct grid {scope.grids[-1]} = {self.random.choice(firsts)}"]

    def _stores(self, scope: _Scope) -> list[str]:
        cell, value = self._cell(scope), self._expression(scope, 1)
        first, second = self.random.choices(scope.grids, k=2)
        return [self.random.choice([f"{cell} = {value};", f"{cell} = {value};",
                                    f"{first} = {second};", f"put(&{cell}, {value}); {CALL}"]),
                PROBE, f"output = {self._cell(scope)};"]

    def _tight_loop(self, scope: _Scope) -> list[str]:
        i, total, step = self._name("i"), self.random.choice(scope.integers), self._leaf(scope)
        to, source = (f"{grid}.cells" for grid in self.random.choices(scope.grids, k=2))
        body = self.random.choice([
            [f"{to}[{i}] = 0;"],
            [f"{to}[{i}] = {source}[{i} + 1];"],
            [f"{to}[{i}] += (uint32_t){step} + {i};"],
            [f"{to}[{i}] += 3;", f"{source}[{i} + 30] ^= {i};"],
            [f"{to}[40] += table[{i}] + {i};"],
            [f"{total} = (uint32_t){total} + {source}[{i}];"],
            [f"{total} = (uint32_t){total} * 3 + {source}[{i}];"],
            [f"{total} = (uint32_t){total} + 5;"],
            [f"uint32_t t{i} = {source}[{i}] + 1;", f"if (t{i} > 2) {{", f"t{i} = {i};", "}",
             f"table[{i}] = t{i};"],
            [f"if ({step} & 1)", f"table[{i}] += {i};", "else", f"{total} = {total} ^ table[{i}];"],
            [f"if ({source}[{i}] == 2)", "break;", f"{total} = {total} ^ {i};"]])
        self.work += 40
        return [f"for (int {i} = 0, n{i} = (input & 7) + 18; {i} < n{i}; {i}++) {{", *body, "}",
                PROBE, f"output = {self._cell(scope)};"]

    def _lookup(self, scope: _Scope) -> list[str]:
        lines = [f"switch ({self._leaf(scope)} & 7) {{"]
        targets = self.random.sample(scope.integers, min(2, len(scope.integers)))
        for label in *(f"case {case}:" for case in range(5)), "default:":
            lines += [label, *(f"{each} = {self.random.randrange(99)};" for each in targets),
                      "break;"]
        return [*lines, "}", PROBE, f"output = {targets[0]};"]

    def _flag(self, scope: _Scope) -> list[str]:
        flag, target = self._name("v"), self.random.choice(scope.integers)
        return [f"int {flag} = 0;", f"if ({self._condition(scope)}) {{", f"{flag} = 1;", PROBE, "}",
                f"{target} = {self._expression(scope, 1)};",
                f"if ({flag})", PROBE, "else", f"output = {target};"]

    def _block(self, scope: _Scope, size: int, depth: int, turns: int) -> None:
        for _ in range((size + 1) // 2):
            super()._block(scope, 1, depth, turns)
            if not scope.grids:
                self.lines += self._new_grid(scope)
            idioms = {self._new_grid: 2, self._lookup: 1, self._flag: 1, self._stores: 2,
                      self._tight_loop: 6 if turns == 1 else 0}
            self.work += 4 * turns
            self.lines += self.random.choices([*idioms], [*idioms.values()])[0](scope)


def program(seed: int, has_idioms: bool) -> str:
    return (_IdiomGenerator if has_idioms else _Generator)(seed).program()
