"""Calls of the C library whose operands are partly or wholly known."""

from random import Random

_BUFFER = 24
_CALLS = 12


def _literal(rng: Random) -> tuple[str, int]:
    """With its size. It may have zeros within it, and bytes that are negative as a char."""
    letters = rng.choices(["a", "a", "b", r"\000", r"\377"], k=rng.choice([0, 1, 2, 3, 4, 8, 11]))
    skipped = rng.choice([0, 0, rng.randint(0, len(letters))])
    return f'&"{"".join(letters)}"[{skipped}]', len(letters) + 1 - skipped


def case(rng: Random, name: str) -> str:
    def string() -> tuple[str, int]:
        return rng.choice([_literal(rng), _literal(rng), ("known", 5), ("changed", 5),
                           ("buffer", _BUFFER)])

    def statement() -> str:
        (a, a_size), (b, b_size), (text, size) = string(), string(), _literal(rng)
        length = rng.randint(0, min(a_size, b_size))
        letter = rng.choice(["'a'", "'b'", "0", "-1", "'a' + 256", "buffer[1]"])
        order = rng.choice([f"strcmp({a}, {b})", f"strncmp({a}, {b}, {rng.randrange(6)})",
                            f"memcmp({a}, {b}, {length})", f"memcmp({a}, {b}, {length})"])
        search = rng.choice([f"strchr(s, {letter})", f"strrchr(s, {letter})",
                             f"memchr(s, {letter}, {length})"])
        return rng.choice([
            *[f"mix({order} {rng.choice(['<', '>', '==', '!='])} 0);"] * 3,
            f"mix(strlen({a}));", f"mix(strnlen({a}, {length}));",
            f"{{ const char *s = {a}, *found = {search}; mix(found ? found - s : -1); }}",
            f"mix(st{rng.choice('rp')}cpy(buffer + {rng.randrange(4)}, {text}) - buffer);",
            f"strncpy(buffer, {text}, {rng.randrange(_BUFFER)});",
            f"memcpy(buffer + {rng.randrange(4)}, {text}, {rng.randint(0, size)});",
            f"{rng.choice(['buffer', 'changed'])}[{rng.randrange(4)}] = {letter};",
        ])

    statements = "\n  ".join(statement() for _ in range(_CALLS))
    return f"""
static void {name}(void) {{
  static const char known[5] = "ab";
  static char changed[5] = "aab";
  char buffer[{_BUFFER}] = "aba";
  {statements}
  mix_bytes(buffer, sizeof buffer);
}}"""
