"""Random C signatures, called between Floe's code and GCC's in both directions.

One source is compiled twice, by GCC and by clang with Floe, under two prefixes. For each signature
it has a callee that checks its arguments, and a caller that calls the other build's callee and
checks the result.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random

from crosstest.runner.suite import Test, directly
from devkit.compilers import toolchain
from devkit.compilers.targets import Target
from devkit.compilers.toolchain import Floe
from devkit.system.cache import cached
from devkit.system.process import run

_SEEDS = 6
_SIGNATURES = 50

_PRELUDE = """#include <stdarg.h>
#include <stdio.h>
typedef float float2 __attribute__((vector_size(8)));
typedef short short4 __attribute__((vector_size(8)));
typedef float float4 __attribute__((vector_size(16)));
typedef int int4 __attribute__((vector_size(16)));
#ifdef __clang__
#define OWN(name) floe_##name
#define OTHER(name) gcc_##name
#else
#define OWN(name) gcc_##name
#define OTHER(name) floe_##name
#endif
void wrong(const char* function, const char* claim);
#define CHECK(claim) if (!(claim)) wrong(__func__, #claim)
"""

_MAIN = r"""#ifndef __clang__
static int failures;
void wrong(const char* function, const char* claim) {
  fprintf(stderr, "%s in %s: not %s\n", function, __FILE__, claim);
  ++failures;
}
void floe_call_all(void);
int main(void) {
  floe_call_all();
  gcc_call_all();
  return failures != 0;
}
#endif
"""


@dataclass(frozen=True)
class _Type:
    name: str
    # For each scalar in it, the expression that reaches it from `@`, and its type.
    leaves: tuple[tuple[str, str], ...]
    # Whether `...` would change it.
    is_promoted: bool = False


def _scalar(name: str, is_promoted: bool = False) -> _Type:
    return _Type(name, (("@", name),), is_promoted)


def _vector(name: str, lane: str, lanes: int) -> _Type:
    return _Type(name, tuple((f"@[{k}]", lane) for k in range(lanes)))


_INTEGERS = [*map(_scalar, ("int", "unsigned", "long", "long long", "unsigned long long")), *(
    _scalar(name, True)
    for name in ("_Bool", "signed char", "unsigned char", "short", "unsigned short"))]
_FLOATS = [_scalar("float", True), _scalar("double")]
_COMPLEX = [_Type(f"_Complex {name}", (("__real__ @", name), ("__imag__ @", name)))
            for name in ("float", "double")]
_VECTORS = [_vector("float2", "float", 2), _vector("short4", "short", 4),
            _vector("float4", "float", 4), _vector("int4", "int", 4)]


class _Generator:
    def __init__(self, seed: int, has_vectors: bool) -> None:
        self.noise = Random(seed)
        self.lines: list[str] = []
        self.uniform = _FLOATS * 3 + (_VECTORS if has_vectors else [])

    def record(self, keyword: str, members: Sequence[tuple[_Type, int]]) -> _Type:
        """Each member comes with its length as an array, or 0."""
        name = f"{keyword} t{len(self.lines)}"
        fields = " ".join(f"{type_.name} m{k}{f'[{length}]' if length else ''};"
                          for k, (type_, length) in enumerate(members))
        self.lines.append(f"{name} {{ {fields} }};")
        leaves = [[(path.replace("@", f"@.m{k}{index}"), leaf)
                   for index in [f"[{i}]" for i in range(length)] or [""]
                   for path, leaf in type_.leaves] for k, (type_, length) in enumerate(members)]
        if keyword == "union":
            leaves = [self.noise.choice(leaves)]
        return _Type(name, tuple(leaf for member in leaves for leaf in member))

    def composite(self, pool: Sequence[_Type], depth: int = 0) -> _Type:
        members = [(self.composite(pool, 1) if depth == 0 and self.noise.random() < 0.15
                    else self.noise.choice(pool), self.noise.choice((0, 0, 0, 0, 0, 1, 2, 3)))
                   for _ in range(self.noise.choice((1, 1, 2, 2, 3, 4)))]
        return self.record("union" if self.noise.random() < 0.2 else "struct", members)

    def any_type(self, share_of_floats: float) -> _Type:
        shape = self.noise.random()
        if self.noise.random() < share_of_floats:
            if shape < 0.6:
                return self.noise.choice(self.uniform + _COMPLEX)
            return self.composite([self.noise.choice(self.uniform)])
        if shape < 0.6:
            return self.noise.choice(_INTEGERS)
        if shape < 0.93:
            return self.composite(_INTEGERS + _FLOATS * 3)
        # Around the size from which clang passes an ARM struct as byval.
        return self.record("struct", [(self.noise.choice(_INTEGERS[:4]), self.noise.randint(7, 19)),
                                      (self.noise.choice(_INTEGERS), 0)])

    def fill(self, type_: _Type, name: str) -> tuple[str, str]:
        """The statements that give the variable a value, and those that check it."""
        def literal(leaf: str) -> str:
            if leaf in ("float", "double"):
                return f"({leaf}){self.noise.uniform(-1e6, 1e6).hex()}"
            return f"({leaf}){self.noise.getrandbits(1 if leaf == '_Bool' else 64):#x}ull"

        pairs = [(path.replace("@", name), literal(leaf)) for path, leaf in type_.leaves]
        return ("\n".join(f"  {place} = {value};" for place, value in pairs),
                "\n".join(f"  CHECK({place} == {value});" for place, value in pairs))

    def add_signature(self, number: int) -> None:
        share = self.noise.choice((0.1, 0.5, 0.85))
        result = self.any_type(share)
        named = [self.any_type(share) for _ in range(self.noise.randrange(13))]
        unnamed: list[_Type] = []
        is_variadic = self.noise.random() < 0.3
        if is_variadic:
            unnamed = [type_ for type_ in named[2:] if not type_.is_promoted]
            named = [*named[:self.noise.randrange(3)], _INTEGERS[0]]
        formals = [f"{type_.name} a{k}" for k, type_ in enumerate(named + unnamed)]
        fixed = ", ".join(formals[:len(named)] + ["..."] * is_variadic) or "void"
        filled = [self.fill(type_, f"a{k}") for k, type_ in enumerate(named + unnamed)]
        set_result, check_result = self.fill(result, "r")
        # Half the callers load their arguments, and the others have them as constants.
        storage = "static volatile " if number % 2 else ""

        self.lines += [f"{result.name} OTHER(callee{number})({fixed});",
                       f"{result.name} OWN(callee{number})({fixed}) {{"]
        if is_variadic:
            self.lines += [f"  va_list rest;\n  va_start(rest, a{len(named) - 1});", *(
                f"  {formals[k]} = va_arg(rest, {type_.name});"
                for k, type_ in enumerate(unnamed, len(named))), "  va_end(rest);"]
        self.lines += [
            *(check for _, check in filled), f"  {result.name} r;", set_result, "  return r;\n}",
            f"void OWN(caller{number})(void) {{",
            *(f"  {storage}{formal};" for formal in formals), *(setter for setter, _ in filled),
            f"  {result.name} r = OTHER(callee{number})("
            + ", ".join(f"a{k}" for k in range(len(formals))) + ");", check_result, "}"]


def _source(seed: int, target: Target) -> Path:
    generator = _Generator(seed, target.has_vector_registers)
    for number in range(_SIGNATURES):
        generator.add_signature(number)
    calls = (f"  OWN(caller{number})();" for number in range(_SIGNATURES))
    text = "\n".join([_PRELUDE, *generator.lines, "void OWN(call_all)(void) {", *calls, "}", _MAIN])
    return cached("sources", f"signatures{seed}.c", [text], lambda path: path.write_text(text))


def _check(seed: int, floe: Floe, work: Path) -> None:
    target = floe.target
    source = _source(seed, target)
    bitcode = toolchain.compile_c(source, target, ["-O0" if seed % 3 == 0 else "-O1"])
    objects = [directly(floe, bitcode, work), toolchain.native_object(source, target)]
    run([*target.runner, toolchain.link(objects, target, work / "signatures")],
        timeout=toolchain.TIMEOUT_SECONDS)


def tests(_: Target) -> Iterator[Test]:
    for seed in range(_SEEDS):
        yield Test(f"seed{seed}", partial(_check, seed))
