"""Modules of the shapes that make optimisers go quadratic. Each one's size is linear in n.

Unlike those of shapes.py, they have little that is volatile, so the passes have work to do.
"""

from collections.abc import Callable

from devkit.bench.shapes import OPEN, Lines, Shape

_TREE = 30


def _functions(n: int, callees: Callable[[int], list[int]], linkage: str = "internal") -> Lines:
    """The last is where it starts."""
    for i in range(n):
        yield f"define {linkage} i32 @g{i}(ptr %p, i32 %x) {{\n%v0 = mul i32 %x, {2 * i + 3}"
        for j, callee in enumerate(callees(i)):
            yield f"%r{j} = call i32 @g{callee}(ptr %p, i32 %v{j})\n%v{j + 1} = xor i32 %r{j}, %x"
        yield f"ret i32 %v{len(callees(i))} }}"
    yield f"{OPEN}\n%r = call i32 @g{n - 1}(ptr %p, i32 %x)\nret i32 %r }}"


def call_chain(n: int) -> Lines:
    return _functions(n, lambda i: [i - 1] if i else [])


def exported_chain(n: int) -> Lines:
    """Each is needed for itself, so each may get a copy of all below it."""
    return _functions(n, lambda i: [i - 1] if i else [], "dso_local")


def doubling_calls(n: int) -> Lines:
    """Inlining all of it would take 2^n instructions."""
    return _functions(n, lambda i: [i - 1] * 2 if i else [])


def many_callees(n: int) -> Lines:
    every = list(range(n - 1))
    return _functions(n, lambda i: every if i == n - 1 else [])


def many_calls(n: int) -> Lines:
    """Of one small tree of functions."""
    every = [_TREE - 1] * n
    return _functions(_TREE + 1, lambda i: every if i == _TREE else [i // 2] * (i > 0))


def call_cycle(n: int) -> Lines:
    """One strongly connected component, with long and short cycles."""
    return _functions(n, lambda i: [(i - 1) % n, i * 7 % n, i])


def inlined_invokes(n: int) -> Lines:
    """Each level adds a variable and a clean-up to all that is inlined into it."""
    personality = "personality ptr @__gxx_personality_v0"
    yield "declare void @g0(ptr)\ndeclare i32 @__gxx_personality_v0(...)"
    for i in range(1, n + 1):
        yield f"define {'internal' if i < n else ''} void @g{i}(ptr %p) {personality} {{"
        yield f"%a = alloca ptr\nstore ptr %p, ptr %a\ninvoke void @g{i - 1}(ptr %a)"
        yield "to label %out unwind label %pad\nout:\nret void\npad:"
        yield "%e = landingpad { ptr, i32 } cleanup\ncall void @g0(ptr %a)"
        yield "resume { ptr, i32 } %e }"


def _copy(to: str, source: str, size: int) -> str:
    return f"call void @llvm.memcpy.p0.p0.i32(ptr {to}, ptr {source}, i32 {size}, i1 false)"


def _cell(name: str, array: str, index: object) -> str:
    return f"{name} = getelementptr inbounds i32, ptr {array}, i32 {index}"


def huge_variable(n: int) -> Lines:
    """Every field is written, then it is copied whole, and then every field is read."""
    yield f"{OPEN}\n%a = alloca [{n} x i32]\n%b = alloca [{n} x i32]\n%s0 = add i32 %x, 1"
    yield from (f"{_cell(f'%a{i}', '%a', i)}\nstore i32 {i}, ptr %a{i}" for i in range(n))
    yield _copy("%b", "%a", 4 * n)
    for i in range(n):
        yield f"{_cell(f'%b{i}', '%b', i)}\n%v{i} = load i32, ptr %b{i}"
        yield f"%s{i + 1} = mul i32 %s{i}, %v{i}"
    yield f"ret i32 %s{n} }}"


def copied_structs(n: int) -> Lines:
    """Each is a copy of the one before, with one field changed."""
    yield OPEN
    yield from (f"%a{i} = alloca [16 x i32]" for i in range(n + 1))
    yield _copy("%a0", "%p", 64)
    for i in range(1, n + 1):
        yield f"{_copy(f'%a{i}', f'%a{i - 1}', 64)}\n{_cell(f'%c{i}', f'%a{i}', i % 16)}"
        yield f"%v{i} = load i32, ptr %c{i}\n%w{i} = mul i32 %v{i}, %x\nstore i32 %w{i}, ptr %c{i}"
    yield f"{_copy('%p', f'%a{n}', 64)}\nret i32 0 }}"


def _accesses(n: int) -> Lines:
    """No two of them alias, which it takes a look at each pair to see."""
    for i in range(n):
        yield f"{_cell(f'%r{i}', '%p', 2 * i)}\n%v{i} = load i32, ptr %r{i}"
        yield f"{_cell(f'%w{i}', '%p', 2 * i + 1)}\nstore i32 %v{i}, ptr %w{i}"


def _counted(name: str, before: str, body: Lines) -> Lines:
    yield f"br label %h{name}\nh{name}:"
    yield f"%i{name} = phi i32 [0, %{before}], [%n{name}, %l{name}]"
    yield f"%c{name} = icmp slt i32 %i{name}, %x\nbr i1 %c{name}, label %b{name}, label %e{name}"
    yield f"b{name}:"
    yield from body
    yield _latch(name)


def _latch(name: str) -> str:
    return (f"br label %l{name}\nl{name}:\n%n{name} = add nsw i32 %i{name}, 1\n"
            f"br label %h{name}\ne{name}:")


def _increment(name: str) -> Lines:
    yield f"{_cell(f'%a{name}', '%p', f'%i{name}')}\n%v{name} = load i32, ptr %a{name}"
    yield f"%w{name} = add i32 %v{name}, %x\nstore i32 %w{name}, ptr %a{name}"


def disjoint_accesses(n: int) -> Lines:
    yield OPEN
    yield from _accesses(n)
    yield "ret i32 0 }"


def huge_loop(n: int) -> Lines:
    yield f"{OPEN}\nentry:"
    yield from _counted("", "entry", _accesses(n))
    yield "ret i32 0 }"


def counted_loops(n: int) -> Lines:
    yield f"{OPEN}\ne0:"
    for i in range(1, n + 1):
        yield from _counted(str(i), f"e{i - 1}", _increment(str(i)))
    yield "ret i32 0 }"


def counted_nest(n: int) -> Lines:
    yield f"{OPEN}\nb0:"
    for i in range(1, n + 1):
        yield from [*_counted(str(i), f"b{i - 1}", _increment(str(i)))][:-1]
    yield from (_latch(str(i)) for i in range(n, 0, -1))
    yield "ret i32 0 }"


def carried_values(n: int) -> Lines:
    """One loop with many phis, each of which is used in its body."""
    yield f"{OPEN}\nentry:\nbr label %h\nh:\n%i = phi i32 [0, %entry], [%n, %l]"
    yield from (f"%v{i} = phi i32 [%x, %entry], [%w{i}, %l]" for i in range(n))
    yield "%c = icmp slt i32 %i, %x\nbr i1 %c, label %l, label %out\nl:"
    yield from (f"%w{i} = add i32 %v{(i + 1) % n}, %i" for i in range(n))
    yield "%n = add i32 %i, 1\nbr label %h\nout:\nret i32 %v0 }"


def decided_branches(n: int) -> Lines:
    """The way into each join decides the way out, and each test implies something of the next."""
    yield f"declare void @g()\n{OPEN}\nbr label %b0"
    for i in range(n):
        yield f"b{i}:\n%c{i} = icmp ne i32 %x, {3 * i}\nbr i1 %c{i}, label %j{i}, label %t{i}"
        yield f"t{i}:\ncall void @g()\nbr label %j{i}"
        yield f"j{i}:\n%f{i} = phi i1 [true, %b{i}], [false, %t{i}]"
        yield f"br i1 %f{i}, label %b{i + 1}, label %out"
    yield f"b{n}:\nret i32 1\nout:\nret i32 0 }}"


OPTIMIZER_SHAPES = {shape.name: shape for shape in [
    Shape(call_chain, 50_000), Shape(exported_chain, 30_000), Shape(doubling_calls, 30_000),
    Shape(many_callees, 50_000), Shape(many_calls, 50_000), Shape(call_cycle, 30_000),
    Shape(inlined_invokes, 20_000), Shape(huge_variable, 50_000), Shape(copied_structs, 20_000),
    Shape(disjoint_accesses, 50_000), Shape(huge_loop, 50_000), Shape(counted_loops, 10_000),
    Shape(counted_nest, 10_000), Shape(carried_values, 20_000), Shape(decided_branches, 30_000),
]}
