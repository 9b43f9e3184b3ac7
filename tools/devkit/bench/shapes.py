"""Modules of the shapes that make compilers go quadratic. Each one's size is linear in n."""

import ctypes
import math
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

Lines = Iterator[str]

_DOUBLINGS = 100
_SHARED_VALUES = 16
OPEN = "define i32 @f(ptr %p, i32 %x) {"


def _store(value: object) -> str:
    return f"store volatile i32 {value}, ptr %p"


def _load(name: str) -> str:
    return f"{name} = load volatile i32, ptr %p"


def _test(name: str, yes: str, no: str) -> str:
    """A branch that nothing can predict."""
    return f"%c.{name} = load volatile i1, ptr %p\nbr i1 %c.{name}, label %{yes}, label %{no}"


def _diamonds(n: int, effect: Callable[[int], str] = _store) -> Lines:
    yield "br label %d0"
    for i in range(n):
        yield f"d{i}:\n{_test(f'd{i}', f't{i}', f'd{i + 1}')}"
        yield f"t{i}:\n{effect(i)}\nbr label %d{i + 1}"
    yield f"d{n}:"


def wide_phi(n: int) -> Lines:
    yield f"{OPEN}\nbr label %b0"
    yield from (f"b{i}:\n{_load(f'%v{i}')}\n{_test(str(i), 'join', f'b{i + 1}')}" for i in range(n))
    inputs = ", ".join(f"[%v{i}, %b{i}]" for i in range(n))
    yield f"b{n}:\nret i32 0\njoin:\n%r = phi i32 {inputs}\nret i32 %r }}"


def block_chain(n: int) -> Lines:
    yield f"{OPEN}\nbr label %b0"
    yield from (f"b{i}:\n{_store(i) if i % 16 == 0 else ''}\nbr label %b{i + 1}" for i in range(n))
    yield f"b{n}:\nret i32 %x }}"


def huge_block(n: int) -> Lines:
    """Half of its values live to the end."""
    yield f"{OPEN}\n%s0 = add i32 %x, 1"
    yield from (f"{_load(f'%v{i}')}\n%m{i} = mul i32 %v{i}, {i + 3}" for i in range(n))
    yield from (f"%s{i + 1} = xor i32 %s{i}, %m{n - 1 - i}" for i in range(n))
    yield f"ret i32 %s{n} }}"


def calls(n: int) -> Lines:
    yield f"declare i32 @g(i32, i32)\n{OPEN}\n%v0 = add i32 %x, 1"
    yield from (f"%v{i + 1} = call i32 @g(i32 %v{i}, i32 %v{i // 2})" for i in range(n))
    yield f"ret i32 %v{n} }}"


def invokes(n: int) -> Lines:
    yield "declare i32 @g(i32)\ndeclare i32 @__gxx_personality_v0(...)"
    yield "define i32 @f(ptr %p, i32 %v0) personality ptr @__gxx_personality_v0 {\nbr label %b0"
    for i in range(n):
        yield f"b{i}:\n%v{i + 1} = invoke i32 @g(i32 %v{i}) to label %b{i + 1} unwind label %pad"
    inputs = ", ".join(f"[%v{i}, %b{i}]" for i in range(n))
    yield f"b{n}:\nret i32 0\npad:\n%r = phi i32 {inputs}"
    yield "%e = landingpad { ptr, i32 } catch ptr null\nret i32 %r }"


def live_across(n: int) -> Lines:
    yield OPEN
    yield from (_load(f"%v{i}") for i in range(n))
    yield from _diamonds(n)
    yield from (_store(f"%v{i}") for i in range(n))
    yield "ret i32 0 }"


def live_across_loops(n: int) -> Lines:
    yield OPEN
    yield from (_load(f"%v{i}") for i in range(n))
    yield "br label %b0"
    for i in range(n):
        yield f"b{i}:\n{_store(f'%v{i}')}\n{_test(str(i), f'b{i}', f'b{i + 1}')}"
    yield f"b{n}:\n{_test('all', 'b0', 'out')}\nout:\nret i32 0 }}"


def shared_by_loops(n: int) -> Lines:
    """A few values and one constant, too many for the registers that a call spares."""
    yield f"declare void @g()\n{OPEN}"
    yield from (_load(f"%v{i}") for i in range(_SHARED_VALUES))
    yield "br label %b0"
    for i in range(n):
        yield f"b{i}:\n{_store(f'%v{i % _SHARED_VALUES}')}\nstore i64 {3**33}, ptr %p"
        yield _test(f"call{i}", f"c{i}", f"l{i}")
        yield f"c{i}:\ncall void @g()\nbr label %l{i}\nl{i}:\n{_test(str(i), f'b{i}', f'b{i + 1}')}"
    yield f"b{n}:\nret i32 0 }}"


def shuffled_phis(n: int) -> Lines:
    """Half of them change places in pairs, and the rest in long cycles."""
    sources = [i ^ 1 for i in range(n // 4 * 2)]
    sources += random.Random(1).sample(range(len(sources), n), n - len(sources))
    yield f"{OPEN}\nentry:\nbr label %loop\nloop:"
    yield from (f"%v{i} = phi i32 [{i}, %entry], [%v{j}, %loop]" for i, j in enumerate(sources))
    yield from (_store(f"%v{i}") for i in range(n))
    yield f"{_test('again', 'loop', 'out')}\nout:\nret i32 0 }}"


def allocas_across(n: int) -> Lines:
    yield OPEN
    yield from (f"%a{i} = alloca i32\nstore i32 %x, ptr %a{i}" for i in range(n))
    yield from _diamonds(n, lambda i: f"store i32 {i}, ptr %a{i}")
    yield from (f"%v{i} = load i32, ptr %a{i}\n{_store(f'%v{i}')}" for i in range(n))
    yield "ret i32 0 }"


def phis_by_edges(n: int) -> Lines:
    side = math.isqrt(n)
    yield OPEN
    yield from (_load(f"%v{i}") for i in range(side))
    cases = " ".join(f"i32 {i}, label %b{i}" for i in range(side))
    yield f"switch i32 %x, label %b0 [{cases}]"
    yield from (f"b{i}:\nbr label %join" for i in range(side))
    yield "join:"
    for j in range(side):
        yield f"%r{j} = phi i32 " + ", ".join(f"[%v{(i + j) % side}, %b{i}]" for i in range(side))
    yield from (_store(f"%r{j}") for j in range(side))
    yield "ret i32 0 }"


def sparse_switch(n: int) -> Lines:
    cases = " ".join(f"i32 {i * 2654435761 % 2**31}, label %b{i}" for i in range(n))
    yield f"{OPEN}\nswitch i32 %x, label %b0 [{cases}]"
    yield from (f"b{i}:\nret i32 {i}" for i in range(n))
    yield "}"


def computed_gotos(n: int) -> Lines:
    """An interpreter's loop, with a way round and a constant for each instruction."""
    labels = ", ".join(f"label %b{i}" for i in range(n))
    yield f"@table = global [{n} x ptr] ["
    yield ", ".join(f"ptr blockaddress(@f, %b{i})" for i in range(n))
    yield f"]\n{OPEN}\nentry:\nbr label %next\nnext:"
    yield "%s = phi i32 [0, %entry], " + ", ".join(f"[{i}, %b{i}]" for i in range(n))
    yield f"%to = load volatile ptr, ptr %p\nindirectbr ptr %to, [{labels}]"
    yield from (f"b{i}:\n{_store('%s')}\nbr label %next" for i in range(n))
    yield "}"


def parameters_by_returns(n: int) -> Lines:
    parameters = ", ".join(f"i8 zeroext %a{i}" for i in range(n))
    yield f"declare i32 @g()\ndefine i32 @f(ptr %p, {parameters}) {{\nbr label %b0"
    for i in range(n):
        yield f"b{i}:\n{_test(str(i), f'r{i}', f'b{i + 1}')}"
        yield f"r{i}:\n%v{i} = tail call i32 @g()\nret i32 {f'%v{i}' if i % 2 else i}"
    yield f"b{n}:\nret i32 0 }}"


def lifetimes(n: int) -> Lines:
    """Each life reaches the others' beginnings only by edges that lead backwards."""
    yield f"declare void @g(ptr)\n{OPEN}"
    yield from (f"%a{i} = alloca [{1 + i % 99} x i8]" for i in range(n))
    yield "br label %b1\nb0:\nret i32 0"
    for i in range(1, n):
        yield f"b{i}:\ncall void @llvm.lifetime.start.p0(i64 -1, ptr %a{i})"
        yield f"call void @g(ptr %a{i})\n{_test(str(i), f'b{i - 1}', f'b{i + 1}')}"
    yield f"b{n}:\nret i32 0 }}"


def _nest(n: int, way_in: Callable[[int], str]) -> Lines:
    yield f"{OPEN}\nbr label %h0"
    yield from (f"h{i}:\n{way_in(i)}" for i in range(n))
    yield f"h{n}:\nbr label %l{n - 1}"
    for i in reversed(range(n)):
        yield f"l{i}:\n{_store('%x')}\n{_test(f'l{i}', f'h{i}', f'l{i - 1}' if i else 'out')}"
    yield "out:\nret i32 0 }"


def loop_nest(n: int) -> Lines:
    return _nest(n, lambda i: f"{_store(i)}\nbr label %h{i + 1}")


def irreducible_nest(n: int) -> Lines:
    """Each loop is entered at its head or at its latch."""
    return _nest(n, lambda i: _test(f"h{i}", f"h{i + 1}", f"l{min(i + 1, n - 1)}"))


def relaxation(n: int) -> Lines:
    """Each branch leaps the next with no room to spare, so each that grows makes another grow."""
    yield f"{OPEN}\nbr label %b0"
    for i in range(n):
        padding = "\n".join([_store("%x")] * (27 + i % 5))
        yield f"b{i}:\n{padding}\n{_test(str(i), f'b{i + 1}', f'b{i + 2}')}"
    yield f"b{n}:\n" + "\n".join([_store("%x")] * 99) + f"\nbr label %b{n + 1}"
    yield f"b{n + 1}:\nret i32 0 }}"


def literals(n: int) -> Lines:
    yield from (f"@g{i} = external global double" for i in range(n))
    yield OPEN
    yield from _diamonds(n, lambda i: f"%k{i} = load double, ptr %p\n"
                         f"%m{i} = fmul double %k{i}, {i}.5e-3\nstore double %m{i}, ptr @g{i}")
    yield "ret i32 0 }"


def globals_by_functions(n: int) -> Lines:
    for i in range(n):
        yield f"@g{i} = global ptr @f{i}\ndefine ptr @f{i}() {{"
        yield f"%v = load ptr, ptr @g{n - 1 - i}\nret ptr %v }}"


def aggregates(n: int) -> Lines:
    whole = f"[{n} x i32]"
    yield f"@full = global {whole} [" + ", ".join(f"i32 {i}" for i in range(n)) + "]"
    yield f"@zeros = global [{n} x [999 x i8]] zeroinitializer\n{OPEN}"
    yield f"store {whole} zeroinitializer, ptr %p\n%a0 = load {whole}, ptr @full"
    yield from (f"%a{i + 1} = insertvalue {whole} %a{i}, i32 %x, {i}" for i in range(n))
    yield f"store {whole} %a{n}, ptr %p\nret i32 0 }}"


def shared_constants(n: int) -> Lines:
    """_double_constants finishes it, since text can't say that two operands are one."""
    for i in range(n // _DOUBLINGS):
        yield f"@k{i} = available_externally global i64 0"
        yield f"define i64 @f{i}() {{\nret i64 ptrtoint (ptr @k{i} to i64) }}"


def _double_constants(path: Path) -> None:
    """Makes each function return one constant, which as a tree would have 2^100 leaves."""
    llvm = ctypes.CDLL("libLLVM-19.so")

    def call(name: str, *arguments: object) -> ctypes.c_void_p:
        function = getattr(llvm, "LLVM" + name)
        function.restype = ctypes.c_void_p
        return ctypes.c_void_p(function(*arguments))

    data = path.read_bytes()
    module = ctypes.c_void_p()
    buffer = call("CreateMemoryBufferWithMemoryRange", data, ctypes.c_size_t(len(data)), b"", 0)
    call("ParseBitcode2", buffer, ctypes.byref(module))
    function, variable = call("GetFirstFunction", module), call("GetFirstGlobal", module)
    while function:
        result = call("GetFirstInstruction", call("GetEntryBasicBlock", function))
        constant = call("GetOperand", result, 0)
        for _ in range(_DOUBLINGS):
            constant = call("ConstSub", constant, constant)  # LLVM would regroup sums.
        call("SetOperand", result, 0, constant)
        # LLVM's own writer walks the whole tree, unless a variable holds it too.
        call("SetInitializer", variable, constant)
        function, variable = call("GetNextFunction", function), call("GetNextGlobal", variable)
    call("WriteBitcodeToFile", module, bytes(path))


@dataclass(frozen=True)
class Shape:
    lines: Callable[[int], Lines]
    size: int = 100_000  # The larger n.
    finish: Callable[[Path], None] | None = None  # Changes the bitcode in place.

    @property
    def name(self) -> str:
        return self.lines.__name__.replace("_", "-")


SHAPES = {shape.name: shape for shape in [
    Shape(wide_phi), Shape(block_chain, 500_000), Shape(huge_block), Shape(calls),
    Shape(invokes, 50_000), Shape(live_across, 50_000), Shape(live_across_loops, 50_000),
    Shape(shared_by_loops, 30_000), Shape(shuffled_phis),
    Shape(allocas_across, 30_000), Shape(phis_by_edges, 1_000_000), Shape(sparse_switch),
    Shape(computed_gotos, 50_000), Shape(parameters_by_returns, 25_000), Shape(lifetimes, 50_000),
    Shape(loop_nest, 50_000), Shape(irreducible_nest, 50_000), Shape(relaxation, 20_000),
    Shape(literals, 50_000), Shape(globals_by_functions), Shape(aggregates),
    Shape(shared_constants, 300_000, _double_constants),
]}
