"""Finds the function that the back end miscompiles, by mixing Floe's functions with llc's.

llc compiles the whole module once, with every function weak. Each trial has Floe compile some of
the functions, and puts that object first on the linker's command line.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from devkit.bisect.trials import NAME, Log, Trials, first_guilty
from devkit.compilers import toolchain
from devkit.compilers.toolchain import Floe
from devkit.system.cache import cached, tool_stamp
from devkit.system.process import run

_LINKAGE = r"(?:(?:private|internal|weak|weak_odr|linkonce|linkonce_odr) )?"
_REWRITES = [
    (rf"^define (?!available_externally){_LINKAGE}(?:dso_local )?(?:hidden |protected )?",
     "define weak hidden "),
    # A table of block addresses has to come from the compiler that made its function.
    (r"^(@\S+ = )(?:private|internal) (?=.*\bblockaddress\()", r"\1weak hidden "),
    (r"^(@\S+ = )(?:private|internal) ", r"\1hidden "),
    # Each compiler is free to choose its own fast convention.
    (r"^(define |declare |  .*?\b(?:call|invoke) )([^@\n]*?)\bfastcc ", r"\1\2"),
]


def _replaceable(bitcode: Path) -> Path:
    """The module's text, with nothing local and with every function open to replacement."""
    def make(output: Path) -> None:
        text = run([toolchain.OPT, "-passes=name-anon-globals", "-S", bitcode])
        for pattern, replacement in _REWRITES:
            text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
        output.write_text(text)

    inputs: list[str | Path] = [tool_stamp(toolchain.OPT), repr(_REWRITES), bitcode]
    return cached("bisect", bitcode.stem + ".ll", inputs, make)


class Mixer:
    """Builds and runs a program with some of its functions compiled by Floe."""

    def __init__(self, bitcode: Path, trials: Trials, floe: Floe) -> None:
        self.trials, self.floe = trials, floe
        source = _replaceable(bitcode)
        text = source.read_text()
        self.functions = re.findall(rf"(?m)^define weak [^@]*{NAME}", text)
        self.tables = re.findall(rf"(?m)^{NAME} = weak .*?\bblockaddress\({NAME}", text)
        self.module = toolchain.assemble_ir(source)
        self.reference = toolchain.llc_object(self.module, floe.target)

    def extract(self, functions: Sequence[str], output: Path) -> Path:
        run([toolchain.LLVM_EXTRACT, self.module, "-o", output,
             *(["-S"] if output.suffix == ".ll" else []),
             *(f"--func={name}" for name in functions),
             *(f"--glob={table}" for table, owner in self.tables if owner in functions)])
        return output

    def symptom(self, functions: Sequence[str]) -> str | None:
        """What goes wrong when Floe compiles just these functions, if anything does."""
        part = self.extract(functions, self.trials.work / "part.bc")
        return self.trials.symptom(self.floe, part, self.reference)

    def first_guilty(self, log: Log = lambda _: None) -> str | None:
        return first_guilty(self.functions, self.symptom, log)
