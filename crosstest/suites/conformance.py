"""Programs from outside: GCC's torture tests, and Csmith's random C."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from crosstest.runner.suite import NoReference, Test, directly
from devkit.compilers import toolchain
from devkit.compilers.targets import X86_64, Target
from devkit.compilers.toolchain import Floe
from devkit.system import packages
from devkit.system.cache import cached, scratch_folder, tool_stamp
from devkit.system.paths import matching
from devkit.system.process import Failure, run

_TORTURE_FLAGS = ["-std=gnu89", "-w", "-fwrapv", "-fno-strict-aliasing", "-Wno-int-conversion",
                  "-Wno-incompatible-function-pointer-types", "-Wno-return-mismatch"]
_TORTURE_FLAVOURS = {"clang-O0": ("-O0",), "clang-O2": ("-O2",)}
_CSMITH_FLAVOURS = (("-O2",), ("-O1",), ("-O0",), ("-Os",), ("-O3",))
_QUICK_TORTURE_TESTS = 60
# About one program in eight never ends, which leaves more than a thousand.
_CSMITH_PROGRAMS = 1180
_FULL_SIZE_CSMITH_PROGRAMS = 600  # The rest take a third as long to make.
_QUICK_CSMITH_PROGRAMS = 8
# Those that end at all take milliseconds.
_CSMITH_SECONDS = 0.5
_FLOE_CSMITH_SECONDS = 20


def output_of(code: Path, target: Target, work: Path,
              timeout: float = toolchain.TIMEOUT_SECONDS) -> str:
    """Links an object and runs it. Any exit status but 0 is a failure."""
    executable = work / "program"
    # Unlike toolchain.link, this bears with the linker's warnings about old C library functions.
    # Linking is most of a small test's time, and gold takes half as long as GNU ld.
    run([target.tool("gcc"), "-fuse-ld=gold", "-fno-use-linker-plugin", code, "-o", executable,
         "-lm"])
    return run([*target.runner, executable], cwd=work, timeout=timeout)


def _no_reference(target: Target, reason: str) -> NoReference:
    """Blames a test only if the same tools can build and run a trivial one. Else raises Failure."""
    text = '#include <stdio.h>\nint main(void) { return puts("fine") < 0; }\n'
    source = cached("sources", "trivial.c", [text], lambda path: path.write_text(text))
    code = toolchain.llc_object(toolchain.compile_c(source, target, _TORTURE_FLAGS), target)
    with scratch_folder() as work:
        if output_of(code, target, work) != "fine\n":
            raise Failure(f"a trivial program for {target.name} prints the wrong text")
    return NoReference(reason)


def reference_output(bitcode: Path, target: Target, timeout: float = toolchain.TIMEOUT_SECONDS,
                     flags: Sequence[str] = ()) -> str:
    """What a generated program prints through llc. That it has no reference is never cached."""
    def make(output: Path) -> None:
        with scratch_folder() as work:
            code = work / "reference.o"
            run([*toolchain.llc_command(bitcode, code, target, level=0), *flags])
            try:
                output.write_text(output_of(code, target, work, timeout))
            except Failure:
                raise _no_reference(target, "it does not finish through llc") from None

    return cached("reference", "printed", [target.name, bitcode, *flags], make).read_text()


def _torture_folder() -> Path:
    def unpack(folder: Path) -> None:
        packages.require("gcc-12-source", "xz-utils")
        folder.mkdir()
        run(["tar", "-xf", next(Path("/usr/src/gcc-12").glob("gcc-12*.tar.xz")), "-C", folder,
             "--no-same-owner", "--strip-components=3", "--wildcards",
             "*/gcc/testsuite/gcc.c-torture/execute/*", "*/gcc/testsuite/gcc.dg/*"])

    return cached("sources", "gcc-testsuite", [], unpack) / "gcc.c-torture/execute"


# Runs bitcode as Floe compiles it, in the given folder. Raises Failure unless it exits with 0.
Execute = Callable[[Floe, Path, Path], object]


def _link_and_run(floe: Floe, bitcode: Path, work: Path) -> str:
    return output_of(directly(floe, bitcode, work), floe.target, work)


def _check_torture(source: Path, flags: Sequence[str], execute: Execute, floe: Floe,
                   work: Path) -> None:
    target = floe.target
    try:
        bitcode = toolchain.compile_c(source, target, [*flags, *_TORTURE_FLAGS])
    except Failure:
        raise _no_reference(target, "clang rejects it") from None
    try:
        execute(floe, bitcode, work)
    except Failure as failure:
        # The test checks itself, so llc is asked only whether it can be passed.
        try:
            output_of(toolchain.llc_object(bitcode, target), target, work)
        except Failure:
            raise _no_reference(target, "it fails through llc too") from None
        raise failure


def torture(_: Target, execute: Execute = _link_and_run,
            flavours: Mapping[str, Sequence[str]] = _TORTURE_FLAVOURS) -> Iterator[Test]:
    folder = _torture_folder()
    sources = sorted(matching(folder, "*.c", "ieee/*.c"))
    quick = set(random.Random(1).sample(sources, _QUICK_TORTURE_TESTS))
    for source in sources:
        for name, flags in flavours.items():
            yield Test(f"{source.relative_to(folder)}/{name}",
                       partial(_check_torture, source, flags, execute),
                       is_long=source not in quick)


def _check_csmith(seed: int, flavour: Sequence[str], floe: Floe, work: Path) -> None:
    packages.require("csmith", "libcsmith-dev")
    size = ["--max-funcs", "3"] if seed > _FULL_SIZE_CSMITH_PROGRAMS else []
    command = ["csmith", "--seed", str(seed), *size]
    source = cached("csmith", f"csmith{seed}.c", [tool_stamp("csmith"), *command],
                    lambda output: output.write_text(run(command, cwd=work)))

    def bitcode(target: Target, *flags: str) -> Path:
        return toolchain.compile_c(source, target,
                                   [*flavour, "-w", "-I/usr/include/csmith", *flags])

    # Only the width of long can make a checksum differ between targets, so the host's comes first.
    expected = reference_output(bitcode(X86_64), X86_64, _CSMITH_SECONDS)
    module = bitcode(floe.target)
    code = directly(floe, module, work)
    try:
        actual = output_of(code, floe.target, work, _FLOE_CSMITH_SECONDS)
    except Failure as failure:
        actual = str(failure)
    if actual != expected:
        # Two things are undefined, though llc's code may get past them: the "unreachable" that
        # clang makes of some endless loops, and an access through a pointer into a packed struct.
        checks = ["-fsanitize=alignment", "-fsanitize-trap=alignment"] if "SIGBUS" in actual else []
        expected = reference_output(bitcode(floe.target, *checks), floe.target,
                                    _FLOE_CSMITH_SECONDS, ["-trap-unreachable"])
    if actual != expected:
        raise Failure(f"{module} gives {actual!r}, and through llc {expected!r}")


def csmith(_: Target, flavours: Sequence[Sequence[str]] = _CSMITH_FLAVOURS) -> Iterator[Test]:
    for seed in range(1, _CSMITH_PROGRAMS + 1):
        yield Test(str(seed), partial(_check_csmith, seed, flavours[seed % len(flavours)]),
                   is_long=seed > _QUICK_CSMITH_PROGRAMS)
