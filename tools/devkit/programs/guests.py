"""The real programs, as guests of the sandbox."""

from dataclasses import replace
from pathlib import Path

from devkit.compilers import toolchain
from devkit.compilers.targets import Target
from devkit.programs.catalog import DRIVERS, LIBRARIES, PROGRAMS, Program

_ZSTD = LIBRARIES["zstd"]

GUESTS = {
    **PROGRAMS,
    # The sandbox refuses the inline assembly that asks for the processor's features or pads a loop.
    "zstd": replace(_ZSTD, defines=(*_ZSTD.defines, "-DDYNAMIC_BMI2=0", "-D__asm__(...)=")),
    "stb_image": LIBRARIES["stb_image"],
}

_PRELUDES = {"sqlite": "PRAGMA temp_store = MEMORY;\n"}


def bitcode(program: Program, target: Target, optimized: bool = True) -> Path:
    system = toolchain.compile_c(DRIVERS / "guest_system.c", target, ["-O2"])
    return toolchain.link_bitcode(program.name, [program.bitcode(target, optimized), system])


def arguments(program: Program, scale: int) -> list[str]:
    """A guest opens no file, so its script is the argument itself."""
    prelude = _PRELUDES.get(program.name, "")
    return [str(scale), *(prelude + script.read_text() for script in program.scripts())]
