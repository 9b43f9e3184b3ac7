"""Checks the limits of docs/input.md: input past one is refused by name, quickly and cheaply."""

import os
import resource
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from crosstest.runner.suite import Test
from crosstest.suites.command import GOOD, Shell
from devkit.compilers.targets import Target
from devkit.compilers.toolchain import Floe

_CPU_SECONDS = 5


def _function(body: str, name: str = "f") -> str:
    return f"define void @{name}(ptr %p) {{\n{body}\nret void }}\n"


def _copy(type_: str) -> str:
    return _function(f"%x = load {type_}, ptr %p\nstore volatile {type_} %x, ptr %p")


def _chain(type_: str, operation: str, length: int, name: str = "f") -> str:
    """In `operation`, Y stands for the value so far, and X for that with its type."""
    steps = (f"%x{i + 1} = " + operation.replace("X", f"{type_} %x{i}").replace("Y", f"%x{i}")
             for i in range(length))
    return _function("\n".join([f"%x0 = load {type_}, ptr %p", *steps,
                                f"store {type_} %x{length}, ptr %p"]), name)


def _shuffles(count: int) -> str:
    return _chain("<4000 x i8>", "shufflevector X, X, <4000 x i32> zeroinitializer", count)


def _squares(count: int, name: str = "f") -> str:
    return _chain("i4096", "mul X, Y", count, name)


def _locals(size: int, count: int) -> str:
    return _function("\n".join(f"%a{i} = alloca [{size} x i8]\nstore volatile ptr %a{i}, ptr %p"
                               for i in range(count)))


def _nested_type(depth: int) -> str:
    return f"@v = global {'[1 x ' * depth}i8{']' * depth} zeroinitializer"


def _nested_constant(depth: int) -> str:
    address = "ptrtoint (ptr @v to i32)"
    return "add (i32 " * depth + address + f", i32 {address})" * depth


def _late_byte(offset: int) -> str:
    return f"@v = global {{[{offset} x i8], i8}} {{[{offset} x i8] zeroinitializer, i8 1}}"


def _variables(definition: str) -> str:
    return "\n".join(f"@v{i} = global {definition}" for i in range(200))


@dataclass(frozen=True)
class _Excess:
    name: str
    module: str
    message: str
    # If the module is past only this lower limit, and compiles without it.
    lowered: str = ""
    mebibytes: int = 32


def _excesses() -> Iterator[_Excess]:
    variable = "@v = external global i8\n"
    yield _Excess("integer", _copy("i8193"), "integer of more than 8192 bits")
    yield _Excess("vector", _copy("<4096 x i8>"), "vector of more than 4095 lanes")
    yield _Excess("lane", _copy("<2 x i512>"), "lane of more than 511 bits")
    yield _Excess("nested-type", _nested_type(300), "nesting of types exceeds the limit of 256")
    yield _Excess("nested-operand",
                  variable + _function(f"store i32 {_nested_constant(300)}, ptr %p"),
                  "nesting of constants exceeds the limit of 256")
    yield _Excess("nested-initializer", f"{variable}@w = global i32 {_nested_constant(300)}",
                  "nesting of constants exceeds the limit of 256")
    yield _Excess("local", _locals(1 << 40, 1), "local variable exceeds the limit of 1073741824")
    yield _Excess("frame", _locals(1 << 30, 5), "frame is past the limit of 1073741824")
    yield _Excess("data", _late_byte(1 << 30), "data exceeds the limit of 1073741824")
    yield _Excess("zeros", "@v = constant [1073741825 x i8] zeroinitializer", "data exceeds")
    yield _Excess("shared-name", _variables(f'i8 1, section "{"s" * 5000}"'), "globals' names")
    yield _Excess("shared-comdat", f"${'c' * 5000} = comdat any\n"
                  + _variables(f"i8 1, comdat(${'c' * 5000})"), "globals' names")
    yield _Excess("features", f'define void @f() "target-features"="{"+a," * 5462}" {{ ret void }}',
                  "target features exceeds the limit of 16384")
    yield _Excess("padding", "define void @f() align 2147483648 { ret void }", "aligns functions")
    yield _Excess("arguments", _function(f"call void %p({', '.join(['i8 0'] * 30001)})"),
                  "arguments exceeds the limit of 30000")
    yield _Excess("function", _shuffles(3000), "'f': the function's size exceeds", mebibytes=160)
    yield _Excess("legal-function", _squares(3000), "'f': in legal operations, the function's size",
                  mebibytes=512)

    yield _Excess("lower-file", GOOD, "file exceeds the limit of 100", "file-bytes=100")
    yield _Excess("lower-integer", _copy("i65"), "more than 64 bits", "integer-bits=64")
    yield _Excess("lower-vector", _copy("<9 x i8>"), "more than 8 lanes", "lanes=8")
    yield _Excess("lower-nesting", _nested_type(9), "limit of 8", "nesting=8")
    yield _Excess("lower-frame", _locals(600, 2), "limit of 1000", "frame-bytes=1000")
    yield _Excess("lower-data", _late_byte(1000), "limit of 1000", "data-bytes=1000")
    yield _Excess("lower-shared-data", _variables('[8 x i8] c"12345678"'), "limit of 1000",
                  "data-bytes=1000")
    yield _Excess("lower-function", _chain("i32", "mul X, Y", 100), "limit of 99",
                  "function-size=99")
    yield _Excess("lower-all-functions", "".join(_chain("i512", "mul X, Y", 1, f"f{i}")
                                                 for i in range(200)),
                  "all the functions exceeds", "function-size=5000")


def _cap(mebibytes: int) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (mebibytes << 20, mebibytes << 20))
    resource.setrlimit(resource.RLIMIT_CPU, (_CPU_SECONDS, _CPU_SECONDS))


def _check(excess: _Excess, floe: Floe, work: Path) -> None:
    shell = Shell(floe, work)
    shell.add_module("b.bc", excess.module)
    arguments = ["b.bc", "--threads=1"]
    if excess.lowered:
        shell.output(*arguments)
        arguments.append(f"--limit={excess.lowered}")
    shell.fails(excess.message, *arguments, preexec_fn=partial(_cap, excess.mebibytes))


def _check_huge_files(floe: Floe, work: Path) -> None:
    shell = Shell(floe, work)
    os.truncate(work / "a.bc", (1 << 30) + 1)  # The padding takes no room on the disk.
    shell.fails("file exceeds the limit of 1073741824", "a.bc", preexec_fn=partial(_cap, 32))
    shell.fails("not LLVM bitcode", "/dev/zero", "-o", "a.o", preexec_fn=partial(_cap, 32))


def _check_flag(floe: Floe, work: Path) -> None:
    shell = Shell(floe, work)
    shell.fails("at most 4095", "a.bc", "--limit=lanes=4096")
    shell.fails("write lanes=N", "a.bc", "--limit=lanes")
    shell.fails("choose from file-bytes, ", "a.bc", "--limit=size=1")


def tests(_: Target) -> Iterator[Test]:
    for excess in _excesses():
        yield Test(excess.name, partial(_check, excess))
    yield Test("huge-files", _check_huge_files)
    yield Test("flag", _check_flag)
