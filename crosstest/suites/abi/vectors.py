"""Vectors of every shape cross calls as they do in llc's code and in GCC's, at each feature level.

Each shape has a callee that takes enough of them to run out of registers, with scalars between.
"""

import itertools
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from crosstest.runner.suite import Test, directly, require_host_feature
from crosstest.suites.ops.suite import target_lines
from devkit.compilers import toolchain
from devkit.compilers.targets import Target
from devkit.compilers.toolchain import Floe
from devkit.system import packages
from devkit.system.cache import cached
from devkit.system.process import Failure, run

_DRIVER = Path(__file__).parent / "driver.c"
_LLVM = 22
_CELL = 256
# Of the 30 shapes in C. Clang and GCC disagree on most that no register takes whole.
_MIN_AGREED = {"x86_64": 16, "arm32-neon": 14, "arm32": 7}
# None stands for the vector.
_PARAMETERS = ("i32", None, "float", None, "double", None, None, "float", "i32", None, None, None,
               None, "i32")
_LANES = {"i1": 1, "i8": 8, "i16": 16, "i24": 24, "i32": 32, "i64": 64, "half": 16, "float": 32,
          "double": 64}
_CONTAINERS = {"i1": "i8", "i24": "i32"}
_COUNTS = (1, 2, 3, 4, 5, 8, 16, 32, 64)
_C_LANES = {"char": 1, "short": 2, "int": 4, "long long": 8, "float": 4, "double": 8}
# The feature, and the widest vector that Floe takes with it.
_LEVELS = {"x86_64": (("sse2", 512), ("avx", 512), ("avx2", 512), ("avx512f", 256))}


def _ir_functions(lane: str, count: int, attributes: str) -> str:
    vector, name = f"<{count} x {lane}>", f"v{count}{lane}"
    container = f"<{count} x {_CONTAINERS.get(lane, lane)}>"
    types = [type_ or vector for type_ in _PARAMETERS]

    def load(k: int, type_: str) -> str:
        place = f"ptr getelementptr (i8, ptr @in, i32 {k * _CELL})"
        if type_ != vector or container == vector:
            return f"%x{k} = load {type_}, {place}, align 8"
        return (f"%w{k} = load {container}, {place}, align 8\n"
                f"%x{k} = trunc {container} %w{k} to {vector}")

    def store(k: int, type_: str) -> str:
        place = f"ptr getelementptr (i8, ptr @out, i32 {k * _CELL})"
        if type_ != vector or container == vector:
            return f"store {type_} %x{k}, {place}, align 8"
        return (f"%z{k} = zext {vector} %x{k} to {container}\n"
                f"store {container} %z{k}, {place}, align 8")

    last = len(types)
    arguments = ", ".join(f"{type_} %x{k}" for k, type_ in enumerate(types))
    return "\n".join([
        f'@{name} = private constant [{len(name) + 1} x i8] c"{name}\\00"',
        f"define internal {vector} @{name}.callee({arguments}) {attributes} {{",
        *itertools.starmap(store, enumerate(types)), load(last, vector),
        f"ret {vector} %x{last}\n}}",
        f"define internal void @{name}.caller(ptr %callee) {attributes} {{",
        *itertools.starmap(load, enumerate(types)),
        f"%x{last} = call {vector} %callee({arguments})", store(last, vector), "ret void\n}"])


def _ir_module(table: str, feature: str, max_bits: int, target: Target) -> Path:
    shapes = [(lane, count) for lane, bits in _LANES.items() for count in _COUNTS
              if max(bits, 8) * count <= max_bits]
    attributes = f'"target-features"="+{feature}"' if feature else ""
    rows = [f"[3 x ptr] [ptr @{name}, ptr @{name}.caller, ptr @{name}.callee]"
            for name in (f"v{count}{lane}" for lane, count in shapes)]
    rows.append("[3 x ptr] zeroinitializer")
    text = "\n".join([
        *target_lines(target), "@in = external dso_local global i8",
        "@out = external dso_local global i8",
        f"@{table} = constant [{len(rows)} x [3 x ptr]] [{', '.join(rows)}]",
        *(_ir_functions(lane, count, attributes) for lane, count in shapes)])
    return toolchain.assemble_ir(cached("sources", f"{table}.ll", [text],
                                        lambda path: path.write_text(text)))


def _c_source(max_bits: int) -> Path:
    lines, rows = ["extern unsigned char in[], out[];"], []
    for lane, size in itertools.product(_C_LANES, (2, 4, 8, 16, 32, 64)):
        if not _C_LANES[lane] <= size <= max_bits // 8:
            continue
        name = f"{lane.replace(' ', '_')}{size}"
        types = [name if type_ is None else type_.replace("i32", "int") for type_ in _PARAMETERS]
        cells = [f"*({type_}*)(WHERE + {k * _CELL})" for k, type_ in enumerate([*types, name])]
        *arguments, result = (cell.replace("WHERE", "in") for cell in cells)
        *places, answer = (cell.replace("WHERE", "out") for cell in cells)
        formals = ", ".join(f"{type_} x{k}" for k, type_ in enumerate(types))
        lines += [f"typedef {lane} {name} __attribute__((vector_size({size})));",
                  f"static {name} {name}_callee({formals}) {{",
                  *(f"{place} = x{k};" for k, place in enumerate(places)), f"return {result};\n}}",
                  f"static void {name}_caller({name} callee({formals})) {{",
                  f"{answer} = callee({', '.join(arguments)});\n}}"]
        rows.append(f'"{name}", {name}_caller, {name}_callee,')
    text = "\n".join([*lines, "const void* const TABLE[] = {", *rows, "0};\n"])
    return cached("sources", "vectors.c", [text], lambda path: path.write_text(text))


def _disagreements(tested: Path, peer: Path, target: Target, work: Path) -> list[str]:
    driver = toolchain.native_object(_DRIVER, target, ["-O1"])
    executable = toolchain.link([driver, tested, peer], target, work / "vectors")
    return run([*target.runner, executable], cwd=work, timeout=toolchain.TIMEOUT_SECONDS).split()


def _check_with_llc(feature: str, max_bits: int, floe: Floe, work: Path) -> None:
    target = floe.target
    tested, peer = (_ir_module(table, feature, max_bits, target)
                    for table in ("tested_shapes", "peer_shapes"))
    if wrong := _disagreements(directly(floe, tested, work),
                               toolchain.llc_object(peer, target, 0, _LLVM), target, work):
        raise Failure(f"llc passes these otherwise: {' '.join(wrong)}")


def _check_with_gcc(feature: str, max_bits: int, floe: Floe, work: Path) -> None:
    """Clang's front end and GCC disagree on some shapes, whichever back end follows."""
    target, source = floe.target, _c_source(max_bits)
    flags = ["-O1", "-w", "-Wno-psabi", "-fno-strict-aliasing"]
    flags += [f"-m{feature}"] if feature else []
    bitcode = toolchain.compile_c(source, target, [*flags, "-DTABLE=tested_shapes"],
                                  f"clang-{_LLVM}")
    peer = toolchain.native_object(source, target, [*flags, "-DTABLE=peer_shapes"])
    known = _disagreements(toolchain.llc_object(bitcode, target, 0, _LLVM), peer, target, work)
    if source.read_text().count("typedef") - len(known) < _MIN_AGREED[target.name]:
        raise Failure(f"too few shapes have a reference; these have none: {' '.join(known)}")
    if wrong := set(_disagreements(directly(floe, bitcode, work), peer, target, work)) - set(known):
        raise Failure(f"GCC and llc pass these otherwise: {' '.join(sorted(wrong))}")


def tests(target: Target) -> Iterator[Test]:
    def check(peer: str, feature: str, max_bits: int, floe: Floe, work: Path) -> None:
        packages.require(f"clang-{_LLVM}", f"llvm-{_LLVM}")
        if feature:
            require_host_feature(feature)
        (_check_with_llc if peer == "llc" else _check_with_gcc)(feature, max_bits, floe, work)

    for peer, level in itertools.product(("llc", "gcc"),
                                         _LEVELS.get(target.architecture, (("", 512),))):
        yield Test(f"vectors/{peer}/{level[0] or target.name}", partial(check, peer, *level))
