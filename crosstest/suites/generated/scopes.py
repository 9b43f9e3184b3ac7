"""Structs that are copied through pointers, in scopes that end while their copies live on."""

from itertools import count
from random import Random

_DEPTH = 3
# A case has each of these twice: inlined, and with "_out" for "_in".
_HELPERS = """
static HOW unsigned get_in(const S* s) { return s->a[1] + s->b; }
static HOW void set_in(S* s, unsigned v) { s->a[1] = v; }
static HOW void swap_in(S* s, S* t) { S old = *s; *s = *t; *t = old; }
static HOW S* pick_in(S* s, S* t) { return s->b & 1 ? s : t; }
static HOW S make_in(unsigned v) { S s = {{v, v + 1}, v * 3}; return s; }
static HOW S by_value_in(S s, S* other) { other->a[1]++; s.b += s.a[1]; return s; }
static HOW S either_in(unsigned v) {
  S s = make_in(1), t = make_in(v), *both[] = {&s, &t};
  return *both[v & 1];
}"""


def case(rng: Random, name: str) -> str:
    length = rng.choice([2, 3, 5, 12, 70, 70])
    numbers = count()

    def call(helper: str, *arguments: str) -> str:
        return f"{helper}_{rng.choice(['in', 'out'])}{name}({', '.join(arguments)})"

    def condition() -> str:
        return f"({rng.choice('xh')} >> {rng.randrange(4)} & 1)"

    def pointer(live: list[str]) -> str:
        near, any_ = rng.choice(live[-4:]), rng.choice(live)
        return rng.choice([near, near, near, any_, f"({condition()} ? {near} : {any_})",
                           call("pick", near, any_)])

    def field() -> str:
        return rng.choice(["a[0]", "a[1]", "a[1]", "b", "b", f"a[x % {length}]"])

    def number() -> str:
        return rng.choice([str(rng.randrange(99)), "x", "h"])

    def block(outer: list[str], depth: int) -> str:
        live = list(outer)
        return "{\n" + "\n".join(statement(live, depth) for _ in range(rng.randint(1, 6))) + "\n}"

    def statement(live: list[str], depth: int) -> str:
        p, q, new = pointer(live), pointer(live), f"v{next(numbers)}"
        whole = rng.choice([f"*{q}", f"*{q}", call("make", number()), call("either", number()),
                            call("by_value", f"*{q}", p)])
        kind = rng.randrange(10 if depth > 0 else 7)
        if kind < 2:
            live.append(f"(&{new})" if kind == 0 else new)
            return f"S {new} = {whole};" if kind == 0 else f"S* {new} = {p};"
        if kind < 7:
            return rng.choice([
                *[f"*{p} = {whole};", f"h = h * 33 + {p}->{field()};"] * 3,
                *[f"{p}->{field()} = {number()};"] * 2,
                f"memset({p}->a, {rng.randrange(3)}, {rng.randint(1, length)});",
                f"h += {call('get', p)} + ({p} == {q});", f"{call('set', p, number())};",
                f"{call('swap', p, q)};"])
        head = ["", f"if {condition()} ",
                f"for (unsigned {new} = {rng.choice(['2', 'x % 4'])}; {new}-- > 0;) "][kind - 7]
        return head + block(live, depth - 1)

    def helpers(how: str, suffix: str) -> str:
        return _HELPERS.replace("HOW", how).replace("_in(", f"_{suffix}{name}(")

    element = rng.choice(["uint8_t", "uint16_t", "uint32_t", "uint64_t"])
    roots = ["given", "(&copy)", "(&first)", "(&second)"]
    return f"""
typedef struct {{ {element} a[{length}]; unsigned b; }} S{name};
#define S S{name}
{helpers("ALWAYS_INLINE", "in")}
{helpers("NOINLINE", "out")}
static NOINLINE unsigned run_{name}(unsigned x, S* given, S copy) {{
  unsigned h = x;
  S first = {call("make", "x")}, second = *given;
  {block(roots, _DEPTH)}
  {block(roots, _DEPTH)}
  return h + first.{field()} * 7 + second.{field()};
}}
static void {name}(void) {{
  for (unsigned x = 0; x < 16; ++x) {{
    S given = make_out{name}(x + 7);
    mix(run_{name}(hidden(x), &given, make_out{name}(x)));
    mix(get_out{name}(&given));
  }}
}}
#undef S"""
