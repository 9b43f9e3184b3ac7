"""Functions of random statements over variables, pointers and aggregates, which call each other.

The statements' weights aim them at one thing or another. Pointers keep to their types, and to
objects that outlive them, so all of it is defined.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from random import Random

from crosstest.suites.generated import objects
from crosstest.suites.generated.integers import (BYTE, INT, INTS, RELATIONS, Expressions, Int,
                                                 Value, any_of)
from crosstest.suites.generated.objects import Aggregate, Place, Type, has_padding, size_of

_TRIES = 30
_DEEPEST = 4


class _NoSuchPlace(Exception):
    """The statement can't be written here, so another is tried."""


@dataclass(frozen=True)
class _Signature:
    name: str
    result: Type
    values: list[Type]
    pointees: list[Type]
    # Then it touches only what it is given, and is given distinct variables.
    is_restricted: bool


@dataclass
class _Case:
    rng: Random
    name: str
    weights: Mapping[str, int]
    expression_depth: int
    types: list[Type]
    globals: list[Place] = field(default_factory=list)
    functions: list[_Signature] = field(default_factory=list)


class _Function:
    """Each method that `weights` names gives one statement."""

    def __init__(self, case: _Case, signature: _Signature, is_outermost: bool) -> None:
        self.case, self.rng, self.signature = case, case.rng, signature
        self.is_outermost, self.depth, self.loops = is_outermost, 1, 0
        self.numbers = count()
        self.roots = [] if signature.is_restricted else [*case.globals]
        self.roots += [Place(f"v{i}", kind, 1, f"v{i}") for i, kind in enumerate(signature.values)]
        self.roots += [Place(f"(*p{i})", kind, 1, None)
                       for i, kind in enumerate(signature.pointees)] * 2
        self.pointers: list[Place] = []
        self.counters = [Value("w", 0, 1)]
        self.conditions: list[str] = []
        self.expressions = Expressions(self.rng, self._leaf)

    # ----- Operands -----

    def _index(self, size: int) -> str:
        counter = self.rng.choice(self.counters)
        if counter.most >= size or self.rng.random() < 0.55:
            return str(self.rng.randrange(size))
        offset = self.rng.randrange(size - counter.most)
        return self.rng.choice([f"{counter} + {offset}", f"{offset + counter.most} - {counter}"])

    def _place(self, accepts: Callable[[Place], bool]) -> Place:
        for _ in range(_TRIES):
            place = self.rng.choice(self.roots)
            while isinstance(place.type, Aggregate) and not (accepts(place) and self._chance(0.7)):
                place = place.member(self.rng, self._index)
            if accepts(place):
                return place
        raise _NoSuchPlace

    def _of_type(self, kind: Type, depth: int = _DEEPEST + 9) -> Place:
        return self._place(lambda p: p.type == kind and p.is_addressable and p.depth <= depth)

    def _integer(self) -> Place:
        return self._place(lambda place: isinstance(place.type, Int))

    def _dense(self) -> Place:
        return self._place(lambda place: place.is_addressable and not has_padding(place.type))

    def _leaf(self) -> Value:
        if self._chance(0.1):
            return self.rng.choice(self.counters)
        place = self._integer()
        assert isinstance(place.type, Int)
        return any_of(place.type, f"({place.type}){place}")

    def _chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def _value(self, kind: Type) -> str:
        if not isinstance(kind, Int):
            return str(self._of_type(kind))
        if self._chance(0.2):
            return kind.literal(kind.edge(self.rng))
        return str(self.expressions.value(self.rng.randint(0, self.case.expression_depth)).to(kind))

    def _condition(self) -> str:
        """Often an earlier one, or one like it, whose outcome may decide it."""
        rng = self.rng
        if self.conditions and self._chance(0.45):
            earlier = rng.choice(self.conditions)
            for relation in rng.sample(RELATIONS, 2):
                earlier = earlier.replace(f" {relation} ", f" {rng.choice(RELATIONS)} ", 1)
            return earlier
        text = self.expressions.condition(rng.randrange(self.case.expression_depth))
        self.conditions.append(text)
        return text

    def _bytes(self, place: Place, size: int) -> str:
        return f"(char*)&{place} + {self._index(size_of(place.type) - size + 1)}"

    # ----- Scopes -----

    @contextmanager
    def _scope(self) -> Iterator[None]:
        if self.depth >= _DEEPEST:
            raise _NoSuchPlace
        saved = [*self.roots], [*self.pointers], [*self.counters], [*self.conditions], self.loops
        self.depth += 1
        try:
            yield
        finally:
            self.depth -= 1
            self.roots, self.pointers, self.counters, self.conditions, self.loops = saved

    def statements(self, number: int, only: str | None = None) -> list[str]:
        weights = {only: 1} if only else self.case.weights
        lines: list[str] = []
        while len(lines) < number:
            try:
                lines.append(getattr(self, self.rng.choices([*weights], [*weights.values()])[0])())
            except _NoSuchPlace:
                continue
        return lines

    def _block(self, counter: Value | None = None) -> str:
        with self._scope():
            if counter:
                self.counters.append(counter)
                self.loops += 1
            lines = self.statements(self.rng.randint(1, 5 - self.depth + 1))
            return "".join(["{", *(f"\n{'  ' * self.depth}{line}" for line in lines), " }"])

    # ----- Statements -----

    def declare(self) -> str:
        kind, name = self.rng.choice(self.case.types), f"l{next(self.numbers)}"
        if self._chance(0.4):
            value = self._value(kind)
        else:
            value = objects.initializer(kind, self.rng.choice([self._value, lambda _: "0"]))
        self.roots += [Place(name, kind, self.depth, name)] * 2
        return f"{kind} {name} = {value};"

    def assign(self) -> str:
        place = self._integer()
        return f"{place} {self.rng.choice(['=', '=', '^='])} {self._value(place.type)};"

    def _see(self, place: Place) -> str:
        """Mostly without a call, which might make the optimiser forget what it knows."""
        return f"mix({place});" if self._chance(0.2) else f"seen = seen * 31 + {place};"

    def observe(self) -> str:
        if not self._chance(0.2):
            return self._see(self._integer())
        place = self._dense()
        return f"mix_bytes(&{place}, {size_of(place.type)});"

    def _likely_alias(self, place: Place) -> Place:
        return self._place(lambda other: other.type == place.type and other.text != place.text
                           and (not other.variable or not place.variable
                                or other.variable == place.variable))

    def interfere(self) -> str:
        """Two accesses of one place, around one that may be of the same."""
        rng, place = self.rng, self._integer()

        def access(of: Place, writes: float) -> str:
            assignment = f"{of} {rng.choice(['=', '=', '^='])} {self._value(of.type)};"
            return assignment if self._chance(writes) else self._see(of)

        start = ""
        if place.is_addressable and self._may_escape(place) and self._chance(0.4):
            start, between = self._escape(place), self._use_escaped()
        else:
            between = access(self._likely_alias(place), 0.7)
        if self._chance(0.3):
            return (f"{start} for (int turn = 0; turn < 9 * w; ++turn) "
                    f"{{ {access(place, 0.5)} {between} }} {self._see(place)}")
        return f"{start} {access(place, 0.6)} {between} {access(place, 0.3)} {self._see(place)}"

    def overwrite(self) -> str:
        """The first store is dead, unless what comes between can see it."""
        place = self._integer()
        first, second = self._value(place.type), self._value(place.type)
        return f"{place} = {first}; {self.statements(1)[0]} {place} = {second};"

    def copy(self) -> str:
        place = self._place(lambda place: not isinstance(place.type, Int) and place.is_addressable)
        return f"{place} = {self._value(place.type)};"

    def copy_bytes(self) -> str:
        to, source = self._dense(), self._dense()
        most = min(size_of(to.type), size_of(source.type))
        size = min(most, self.rng.choice([1, 2, 4, 8, most, self.rng.randint(1, most)]))
        length = f"{size} - w" if self._chance(0.1) else size
        if self._chance(0.3):
            byte = self.rng.choice(["0", "0", "0xff", "0x21", self._value(BYTE)])
            return f"memset({self._bytes(to, size)}, {byte}, {length});"
        are_apart = to.variable and source.variable and to.variable != source.variable
        return (f"{'memcpy' if are_apart else 'memmove'}({self._bytes(to, size)}, "
                f"{self._bytes(source, size)}, {length});")

    def touch_byte(self) -> str:
        byte = f"*(unsigned char*)({self._bytes(self._dense(), 1)})"
        return f"mix({byte});" if self._chance(0.4) else f"{byte} = {self._value(BYTE)};"

    def _address(self, kind: Type, depth: int) -> str:
        a, b = (f"&{self._of_type(kind, depth)}" for _ in range(2))
        return self.rng.choice([a, a, f"({self._condition()} ? {a} : {b})", f"(w ? {a} : {b})",
                                f"({kind}*)(uintptr_t){a}",
                                f"({kind}*)(uintptr_t)hidden((uintptr_t){a})"])

    def point(self) -> str:
        if self.pointers and self._chance(0.4):
            pointer = self.rng.choice(self.pointers)
            return f"{pointer} = {self._address(pointer.type, pointer.depth)};"
        kind, name = self._place(lambda place: place.is_addressable).type, f"q{next(self.numbers)}"
        address = self._address(kind, self.depth)
        self.pointers.append(Place(name, kind, self.depth, name))
        if isinstance(kind, Int) and self._chance(0.2):  # The other signedness may alias it.
            kind = Int(kind.bits, not kind.is_signed)
            self.roots.append(Place(f"(*({kind}*){name})", kind, self.depth, None))
        self.roots += [Place(f"(*{name})", self.pointers[-1].type, self.depth, None)] * 2
        return f"{self.pointers[-1].type}* {name} = {address};"

    def compare_addresses(self) -> str:
        place = self._place(lambda place: place.is_addressable)
        return f"mix(&{place} == &{self._of_type(place.type)});"

    def _may_escape(self, place: Place) -> bool:
        return not self.signature.is_restricted and place.depth <= self.is_outermost

    def _escape(self, place: Place) -> str:
        address = self._bytes(place, 1)
        return self.rng.choice([f"escape({address});", f"escaped = (unsigned char*)({address});"])

    def _use_escaped(self) -> str:
        return self.rng.choice(["poke();", "poke_here();", "seen += peek();"])

    def escape(self) -> str:
        if self.signature.is_restricted:
            raise _NoSuchPlace
        place = self._dense()
        escapes = self._may_escape(place) and self._chance(0.4)
        return self._escape(place) if escapes else self._use_escaped()

    def branch(self) -> str:
        text = f"if {self._condition()} {self._block()}"
        return f"{text} else {self._block()}" if self._chance(0.4) else text

    def flag(self) -> str:
        """A later branch is decided by the way to it."""
        name = f"f{next(self.numbers)}"
        return (f"int {name} = {self.rng.choice(['0', '2', 'w'])}; if {self._condition()} "
                f"{{ {name} = 1; {self._block()} }} {self._block() if self._chance(0.3) else ''} "
                f"if ({name} {self.rng.choice(RELATIONS)} 1) {self._block()}")

    def switch(self) -> str:
        rng = self.rng
        labels = [f"case {number}" for number in rng.sample(range(-1, 7), rng.randint(2, 5))]
        place, is_table = self._integer(), self._chance(0.4)
        arms = (f"{label}: " + (f"{place} = {rng.randrange(99)}; break;" if is_table else
                                f"{self._block()} {rng.choice(['break;', 'break;', ''])}")
                for label in rng.sample([*labels, "default"], len(labels)))
        subject = f"{self._value(INT)} {rng.choice(['& 7', '% 5', '& 3'])}"
        return f"switch ({subject}) {{ {' '.join(arms)} }}"

    def loop(self) -> str:
        rng, name = self.rng, f"i{next(self.numbers)}"
        turns = rng.choice([2, 2, 3, 4] if self.loops else [2, 3, 4, 5, 8, 11])
        bound = rng.choice([turns, f"{turns} - w", f"{turns} * w"])
        return (f"for (int {name} = 0; {name} < {bound}; ++{name}) "
                + self._block(Value(name, 0, turns - 1)))

    def leave(self) -> str:
        if self.loops and self._chance(0.7):
            return f"if {self._condition()} {self.rng.choice(['break', 'continue'])};"
        if self.is_outermost:
            raise _NoSuchPlace
        result = self._value(self.signature.result)
        return f"if {self._condition()} return {result};"

    def call(self) -> str:
        rng, own = self.rng, self.signature
        recurs = not self.is_outermost and not own.is_restricted and self._chance(0.1)
        callees = [callee for callee in self.case.functions
                   if callee.is_restricted or not own.is_restricted]
        if not callees or self.loops > 1:
            raise _NoSuchPlace
        callee = own if recurs else rng.choice(callees)
        pointees = [self._of_type(kind) for kind in callee.pointees]
        if not callee.is_restricted and len({*callee.pointees}) == 1 and self._chance(0.5):
            pointees = pointees[:1] * len(pointees)
        variables = [place.variable for place in pointees]
        if callee.is_restricted and (None in variables or len({*variables}) < len(variables)):
            raise _NoSuchPlace
        arguments = [rng.choice(["w", "w", "0", "1", "!w"]), *map(self._value, callee.values),
                     *(f"&{place}" for place in pointees)]
        function = callee.name if self._chance(0.9) else f"({{ &{callee.name}; }})"
        text = f"{function}({', '.join(arguments)});"
        if self._chance(0.7):
            result = self._place(lambda p: p.type == callee.result and p.is_addressable)
            text = f"{result} = {text}"
        return f"if (fuel > 0) {{ --fuel; {text} }}" if recurs else text

    def allocate(self) -> str:
        name, size = f"a{next(self.numbers)}", self.rng.choice(["3 + w", "40"])
        return (f"{{ unsigned char {name}[{size}]; memset({name}, {self._value(BYTE)}, {size}); "
                f"{self._block()} mix_bytes({name}, {size}); }}")

    def jump(self) -> str:
        return f"if ({self._condition()} && w) {self.rng.choice(['jump', 'jump_here'])}(2);"

    def guard(self) -> str:
        place = self._place(lambda place: isinstance(place.type, Int) and place.is_addressable)
        name = f"g{next(self.numbers)}"
        return self.rng.choice([
            f"Guard<{place.type}> {name}{{&{place}, {self._value(place.type)}}};",
            f"Tracked {name} = [](Tracked t) {{ throw_if(t.number % 5 == 1); return t; }}"
            f"({place});"])

    def throw(self) -> str:
        condition = f"({self._condition()} && {self.rng.choice(['w', '!w'])})"
        thrown = self.rng.choice(["3", "Tracked(w)", "'c'"])
        return f"throw_if{condition};" if self._chance(0.4) else f"if {condition} throw {thrown};"

    def catch(self) -> str:
        rng = self.rng
        caught = rng.sample(["int", "char", "Tracked", "const double&"], rng.randrange(3))
        handlers = (f"catch ({kind}) {{ {self._block()} {rng.choice(['', '', 'if (w) throw;'])} }}"
                    for kind in caught + ["..."] * (not caught or self._chance(0.4)))
        return f"try {self._block()} {' '.join(handlers)}"


def _definition(case: _Case, signature: _Signature, is_outermost: bool) -> str:
    rng, function = case.rng, _Function(case, signature, is_outermost)
    pointer = "* __restrict" if signature.is_restricted else "*"
    parameters = ["int w", *(f"{kind} v{i}" for i, kind in enumerate(signature.values)),
                  *(f"{kind}{pointer} p{i}" for i, kind in enumerate(signature.pointees))]
    lines = ["uint64_t seen = 0;"]
    lines += function.statements(rng.randint(6, 14) if is_outermost else rng.randint(1, 5))
    # What is left unobserved may be dead.
    lines += function.statements(4 if is_outermost else rng.randrange(2), only="observe")
    if any("seen" in line for line in lines[1:]):  # Some functions are free of effects.
        lines.append("mix(seen);")
    lines.append("return v0;")
    is_recursive = any("--fuel" in line for line in lines)
    attribute = rng.choice(["static", "static", "static NOINLINE", "", "OPAQUE",
                            "static" if is_recursive else "static ALWAYS_INLINE"])
    body = "\n  ".join(lines)
    return (f"{attribute} {signature.result} {signature.name}({', '.join(parameters)}) "
            f"{{\n  {body}\n}}")


def _signature(case: _Case, name: str, is_outermost: bool) -> _Signature:
    """It returns its first value, and always has an integer to work on."""
    rng, scalar = case.rng, case.types[0]
    if is_outermost:
        return _Signature(name, scalar, [kind for kind in case.types if isinstance(kind, Int)],
                          [], False)
    values = [rng.choice(case.types), scalar]
    pointees: list[Type] = []
    if "point" in case.weights:
        pointees = rng.choice([rng.choices(case.types, k=rng.randrange(3)), [scalar] * 2,
                               [rng.choice(case.types)] * 2])
    return _Signature(name, values[0], values, pointees, bool(pointees) and rng.random() < 0.25)


def _attempt(case: _Case, call: str) -> str:
    """Runs the outermost function, and survives each way in which it may end."""
    if "throw" in case.weights:
        return f"try {{ mix({call}); }} catch (...) {{ mix(1); }}"
    if "jump" not in case.weights:
        return f"mix({call});"
    return (f"{{ jmp_buf here; volatile int steps = 0; const uint64_t kept = hidden(round) * 3;"
            f" landing = &here; if (!setjmp(here)) {{ ++steps; mix({call}); ++steps; }}"
            " mix(steps + kept); }")


def _case(weights: Mapping[str, int], depth: int, rng: Random, name: str) -> str:
    scalars = rng.sample(INTS, 2) if "point" in weights else rng.choices(INTS, k=3)
    aggregates = objects.aggregates(rng, name, scalars) if "copy" in weights else []
    case = _Case(rng, name, weights, depth, [*scalars, *aggregates])
    lines = [aggregate.definition() for aggregate in aggregates]
    for i, kind in enumerate([*scalars[:1], *rng.choices(case.types, k=3)] if aggregates else []):
        case.globals.append(Place(f"{name}_g{i}", kind, 0, f"{name}_g{i}"))
        value = objects.initializer(kind, lambda integer: integer.literal(integer.edge(rng)))
        lines.append(f"{rng.choice(['static ', ''])}{kind} {name}_g{i} = {value};")
    functions = rng.randint(2, 5) if "call" in weights else 1
    for i in range(1, functions + 1):
        signature = _signature(case, f"{name}_f{i}", i == functions)
        lines.append(_definition(case, signature, i == functions))
        case.functions.append(signature)
    rounds = 6 if aggregates else 40
    rows = ", ".join(f"{rng.choice(INTS).edge(rng) % 2**64:#x}" for _ in range(rounds + 5))
    arguments = "".join(f", hidden(inputs[round + {i * i}])" for i in range(len(scalars)))
    shown = (f"mix_bytes(&{place}, sizeof {place});" for place in case.globals
             if not has_padding(place.type))
    return "\n".join([*lines, f"""static void {name}(void) {{
  static const uint64_t inputs[] = {{{rows}}};
  for (int round = 0; round < {rounds}; ++round) {{
    fuel = 3;
    {_attempt(case, f"{signature.name}(hidden(round & 1){arguments})")}
    escaped = NULL;
    {' '.join(shown)}
  }}
}}"""])


def _aimed(depth: int = 1, **weights: int) -> Callable[[Random, str], str]:
    """`depth` is that of the expressions."""
    return partial(_case, {"declare": 4, "assign": 6, "observe": 4, **weights}, depth)


branches = _aimed(depth=3, branch=6, flag=2, switch=1, loop=2, leave=1, call=1)
aliasing = _aimed(interfere=12, point=6, touch_byte=2, escape=2, compare_addresses=1, copy=1,
                  copy_bytes=1, branch=2, loop=3, leave=1, call=9)
dead_stores = _aimed(overwrite=8, interfere=6, point=2, touch_byte=1, escape=2, copy=2,
                     copy_bytes=3, branch=2, loop=1, leave=1, call=5)
pieces = _aimed(declare=8, copy=6, copy_bytes=7, interfere=2, touch_byte=2, point=1, branch=2,
                loop=1, call=4)
long_jumps = _aimed(jump=3, overwrite=3, interfere=1, point=2, escape=1, copy=1, allocate=1,
                    branch=1, loop=3, leave=1, call=6)
exceptions = _aimed(guard=4, throw=3, catch=3, overwrite=2, interfere=1, point=1, copy=2,
                    allocate=1, branch=1, loop=2, leave=1, call=7)
