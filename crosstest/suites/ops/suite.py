"""Groups the operations into modules, builds their references and runs the driver on them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from crosstest.runner.suite import Test, directly, require_host_feature
from crosstest.suites.ops import (calls, control, environment, floats, integers, memory, neon,
                                  recent, vectors, x86)
from crosstest.suites.ops.operation import Operation
from crosstest.suites.ops.runtime import ARM32_RUNTIME
from crosstest.suites.ops.types import (FLOAT_VECTORS, FLOATS, I1, I8, I16, I32, I64,
                                        INTEGER_VECTORS, INTEGERS, MACHINE_INTEGERS, MASKS, Kind,
                                        Type, integer, other_floats, pointers)
from devkit.compilers import toolchain
from devkit.compilers.targets import ARM32, ARM32_NEON, Target
from devkit.compilers.toolchain import Floe
from devkit.system import packages
from devkit.system.cache import cached, digest, tool_stamp
from devkit.system.process import Failure, attempt, describe_exit, run

_FOLDER = Path(__file__).parent
_QUOTED_LINES = 30
_REGISTER_VECTORS = [t for t in INTEGER_VECTORS + FLOAT_VECTORS
                     if t.total_bits == 128 and t.bits in (8, 16, 32, 64)]
_YMM_VECTORS = [t for t in INTEGER_VECTORS + FLOAT_VECTORS
                if t.total_bits == 256 and t.bits in (8, 16, 32, 64)]
# Those, what extends to them or selects between them, and what takes several.
_AVX2_TYPES = [*_REGISTER_VECTORS, *_YMM_VECTORS, *FLOATS, I8.times(4), I8.times(8), I16.times(4),
               I1.times(8), I1.times(32), I32.times(16)]

# Where llc crashes, the target whose build of the module stands in. Operands pass through memory.
_OTHER_REFERENCES = {(ARM32_NEON, "float-saturate/v3f16"): ARM32}

Generator = Callable[[], Iterable[Operation]]
Family = tuple[Callable[[Type], Iterable[Operation]], list[Type]]


def _families(target: Target) -> dict[str, Family]:
    addresses = pointers(target.pointer_bits)
    numbers = INTEGERS + INTEGER_VECTORS
    reals = FLOATS + FLOAT_VECTORS + other_floats(target.architecture)
    all_vectors = MASKS + INTEGER_VECTORS + FLOAT_VECTORS
    everything = numbers + MASKS + reals + addresses
    # Longer vectors only repeat what these do, at many times the cost in llc.
    short = INTEGERS + [t for t in INTEGER_VECTORS if t.total_bits <= 256 and t.lanes <= 16]
    maskable = [I8.times(16), I16.times(8), I32.times(8), I32.times(16), I64.times(2),
                *FLOAT_VECTORS]
    ymm = _YMM_VECTORS if target.architecture == "x86_64" else []
    promoted = [I8.times(4), I8.times(16), I8.times(8), I8.times(32), I16.times(4), I16.times(8),
                I16.times(16), I32.times(4)]
    return {
        "arithmetic": (integers.arithmetic, numbers + MASKS[:5]),
        "arithmetic-constant": (integers.arithmetic_by_constants, short),
        "arithmetic-promoted": (integers.promoted_arithmetic, promoted),
        "divide": (integers.division, numbers[1:]),
        "divide-constant": (integers.division_by_constants, short[1:]),
        "icmp": (integers.comparison, numbers + MASKS[:5] + addresses),
        "icmp-constant": (integers.comparison_with_constants, short),
        "cast": (integers.casts, numbers + MASKS),
        "intrinsic": (integers.intrinsics, numbers),
        "funnel": (integers.funnel_shifts, short),
        "overflow": (integers.overflow, [*INTEGERS, I32.times(4), I64.times(2)]),
        "float-arithmetic": (floats.arithmetic, reals),
        "fcmp": (floats.comparison, reals),
        "float-convert": (floats.conversions, reals),
        "float-saturate": (floats.saturating_conversions, reals),
        "float-intrinsic": (floats.intrinsics, reals),
        "element": (vectors.elements, all_vectors + addresses[1:]),
        "shuffle": (vectors.shuffles, all_vectors + addresses[1:]),
        "shuffle-random": (vectors.random_shuffles, _REGISTER_VECTORS + ymm),
        "reduce": (vectors.reductions, all_vectors),
        "bitcast": (vectors.bitcasts, all_vectors + FLOATS),
        "mask": (vectors.mask_bits, INTEGER_VECTORS + FLOAT_VECTORS),
        "select-phi": (control.data_flow, everything),
        "switch": (control.switches, INTEGERS),
        "memory": (memory.accesses, everything),
        "masked-memory": (memory.masked, maskable),
        "address": (memory.addresses, addresses),
        "atomic": (memory.atomics, MACHINE_INTEGERS + FLOATS + addresses[:1]),
        "call": (calls.passing, everything),
    }


def modules(target: Target) -> Iterator[tuple[str, Generator]]:
    for family, (generate, types) in _families(target).items():
        for type_ in types:
            yield f"{family}/{type_.name}", partial(generate, type_)
    for name, aggregate in calls.AGGREGATES.items():
        yield f"aggregate/{name}", partial(calls.aggregates, aggregate)
    for name, generator in calls.CALLING_CONVENTION.items():
        yield f"abi/{name}", generator
    yield "abi/variadic", partial(calls.variadic_calls, integer(target.pointer_bits))
    for name in ("memcpy", "memmove", "memset"):
        yield f"bulk/{name}", partial(memory.bulk, name)
    for generator in (environment.hints, environment.frames, environment.tables,
                      environment.thread_locals):
        yield f"environment/{generator.__name__}", generator
    if target == ARM32_NEON:
        for generator in (neon.integers, neon.shifts, neon.floats, neon.tables, neon.accesses):
            yield f"neon/{generator.__name__}", generator


@cache
def target_lines(target: Target) -> list[str]:
    empty = run([toolchain.CLANG, f"--target={target.triple}", *target.clang_flags, "-S",
                 "-emit-llvm", "-xc", "-", "-o", "-"])
    return [line for line in empty.splitlines() if line.startswith("target ")]


def _indented(text: str) -> Iterator[str]:
    """Lays generated IR out for whoever has to read it after a failure."""
    for line in filter(None, map(str.strip, text.splitlines())):
        outermost = line.endswith(":") or line.startswith(("define", "declare", "}", "@", "!"))
        yield line if outermost else "  " + line


def _slot(type_: Type | None) -> str:
    return f"{type_.lane_count} {type_.bits} {int(type_.kind == Kind.FLOAT)}" if type_ else "0 0 0"


def _write_plan(operations: Iterable[Operation], folder: Path) -> None:
    """Writes the two files that plan.h describes."""
    offsets: dict[tuple[bytes, ...], int] = {}
    with open(folder / "plan", "w") as plan, open(folder / "rows", "wb") as rows:
        for operation in operations:
            assert operation.rows, f"{operation.name} has no input"
            if operation.rows not in offsets:
                offsets[operation.rows] = rows.tell()
                rows.writelines(operation.rows)
            slots = [operation.result, *operation.stored, None, None, None][:4]
            print(operation.name, offsets[operation.rows], len(operation.rows),
                  int(operation.misaligned), *map(_slot, slots), file=plan)


@cache
def _generator_digest() -> str:
    return digest([tool_stamp(toolchain.LLC), *sorted(_FOLDER.glob("*.py"))])


@cache
def runtime(target: Target) -> list[Path]:
    if target.architecture != "arm32":
        return []
    text = "\n".join([*target_lines(target), ARM32_RUNTIME])
    source = cached("sources", "runtime.ll", [text], lambda path: path.write_text(text))
    return [toolchain.llc_object(toolchain.assemble_ir(source), target, level=0)]


def reference_target(name: str, target: Target) -> Target:
    """The target for which llc builds the module that is tested on `target`."""
    return _OTHER_REFERENCES.get((target, name), target)


def reference(name: str, generate: Generator, tested: Target) -> Path:
    """A folder with the module, its inputs and llc's build of it."""
    target = reference_target(name, tested)
    llvm = recent.LLVM if name.startswith("recent/") else toolchain.LLVM
    packages.require(f"llvm-{llvm}")

    def assemble(operations: Iterable[Operation], path: Path) -> Path:
        definitions = ("\n".join(_indented(operation.definition())) for operation in operations)
        path.write_text("\n\n".join([*target_lines(target), *definitions]) + "\n")
        run([f"llvm-as-{llvm}", path])
        return path.with_suffix(".bc")

    def make(folder: Path) -> None:
        folder.mkdir()
        operations = list(generate())
        _write_plan(operations, folder)
        bitcode = assemble(operations, folder / "ops.ll")
        if any(operation.equivalent for operation in operations):
            bitcode = assemble((replace(op, body=op.equivalent or op.body) for op in operations),
                               folder / "equivalent.ll")
        code = toolchain.llc_object(bitcode, target, level=0, llvm=llvm)
        toolchain.link([code, *runtime(target)], target, folder / "reference.so", shared=True)

    return cached("ops", name.replace("/", "."), [_generator_digest(), repr(target)], make)


def _check(name: str, generate: Generator, floe: Floe, work: Path) -> None:
    target = floe.target
    folder = reference(name, generate, target)
    library = toolchain.link([directly(floe, folder / "ops.bc", work)], target, work / "floe.so",
                             shared=True)
    driver = toolchain.native_executable(_FOLDER / "driver.c", target)
    result = attempt([*target.runner, driver, folder / "plan", folder / "rows",
                      folder / "reference.so", library], timeout=toolchain.TIMEOUT_SECONDS)
    if result.returncode != 0:
        *details, last = (result.stdout + result.stderr).splitlines() or [""]
        if result.returncode < 0:
            last = f"the driver {describe_exit(result.returncode)}"
        raise Failure("\n".join([*details[:_QUOTED_LINES], last, f"see {folder}/ops.ll"]))


def _check_with(features: str, name: str, generate: Generator, floe: Floe, work: Path) -> None:
    _check(name, generate, replace(floe, flags=(*floe.flags, f"-mattr={features}")), work)


def _check_for_level3(name: str, generate: Generator, floe: Floe, work: Path) -> None:
    require_host_feature("avx2")
    _check_with("+avx2,+fma", name, generate, floe, work)


def _check_with_avx2(name: str, generate: Generator, floe: Floe, work: Path) -> None:
    require_host_feature("avx2")
    _check(name, generate, floe, work)


def _x86_tests() -> Iterator[Test]:
    for generate, features, check in ((x86.sse, "+sse4.2,+crc32", _check),
                                      (x86.avx, "+avx2,+bmi,+bmi2,+xsave", _check_with_avx2),
                                      (x86.wide_calls, "+avx2", _check_with_avx2),
                                      (x86.wide_calls, "+avx", _check_with_avx2),
                                      (x86.sse, "+avx,+crc32", _check_with_avx2)):
        name = f"x86/{generate.__name__}{features.split(',')[0]}"
        yield Test(name, partial(check, name, partial(x86.with_features, features, generate)))


def tests(target: Target) -> Iterator[Test]:
    if target.architecture == "x86_64":
        yield from _x86_tests()
    for name, generate in recent.modules():
        yield Test(f"recent/{name}", partial(_check, f"recent/{name}", generate))
    # AVX changes where vectors travel in a call, which x86.wide_calls checks.
    avx2_types = tuple(f"/{t.name}" for t in _AVX2_TYPES)
    for name, generate in modules(target):
        yield Test(name, partial(_check, name, generate))
        if name.endswith(tuple(f"/{t.name}" for t in _REGISTER_VECTORS)):
            for features in target.vector_features:
                yield Test(name + features, partial(_check_with, features, name, generate))
        if target.architecture == "x86_64" and name.endswith(avx2_types) and "call/" not in name:
            yield Test(name + "+avx2", partial(_check_for_level3, name, generate))
