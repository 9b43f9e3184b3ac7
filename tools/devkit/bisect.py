"""Finds the function that Floe miscompiles, by mixing Floe's functions with llc's.

llc compiles the whole module once, with every function weak. Each trial has Floe compile some of
the functions, and puts that object first on the linker's command line.
"""

import argparse
import bisect
import re
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from devkit.compilers import options, toolchain
from devkit.compilers.toolchain import Floe
from devkit.programs.catalog import PROGRAMS
from devkit.system.cache import cached, scratch_folder, tool_stamp
from devkit.system.process import Command, Failure, exit_with, note, run

_NAME = r'@"?((?<=")[^"]*|[-\w$.]+)"?'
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

    def __init__(self, bitcode: Path, command: Callable[[Path], Command], floe: Floe,
                 work: Path) -> None:
        self.command, self.floe, self.work = command, floe, work
        source = _replaceable(bitcode)
        text = source.read_text()
        self.functions = re.findall(rf"(?m)^define weak [^@]*{_NAME}", text)
        self.tables = re.findall(rf"(?m)^{_NAME} = weak .*?\bblockaddress\({_NAME}", text)
        self.module = toolchain.assemble_ir(source)
        self.reference = toolchain.llc_object(self.module, floe.target)
        started = time.monotonic()
        self.expected = self._output([self.reference], toolchain.TIMEOUT_SECONDS)
        self.timeout = 5 + round(20 * (time.monotonic() - started))

    def _output(self, objects: Sequence[Path], timeout: float) -> str:
        executable = toolchain.link(objects, self.floe.target, self.work / "mixed")
        return run(self.command(executable), timeout=timeout)

    def extract(self, functions: Sequence[str], output: Path) -> Path:
        run([toolchain.LLVM_EXTRACT, self.module, "-o", output,
             *(["-S"] if output.suffix == ".ll" else []),
             *(f"--func={name}" for name in functions),
             *(f"--glob={table}" for table, owner in self.tables if owner in functions)])
        return output

    def symptom_of_module(self, bitcode: Path, *rest: Path) -> str | None:
        """What goes wrong when Floe's object for this module is linked ahead of the rest."""
        try:
            code = self.floe.compile(bitcode, self.work / "floe.o")
            same = self._output([code, *rest], self.timeout) == self.expected
        except Failure as failure:
            return str(failure)
        return None if same else "the output differs"

    def symptom(self, functions: Sequence[str]) -> str | None:
        """What goes wrong when Floe compiles just these functions, if anything does."""
        return self.symptom_of_module(self.extract(functions, self.work / "part.bc"),
                                      self.reference)

    def first_guilty(self, log: Callable[[str], object] = lambda _: None) -> str | None:
        """The end of the shortest bad prefix, which is guilty even if a fault takes two."""
        def is_bad(last: int) -> bool:
            bad = self.symptom(self.functions[:last + 1]) is not None
            log(f"With {last + 1} of {count} functions from Floe: {'bad' if bad else 'good'}")
            return bad

        count = len(self.functions)
        last = bisect.bisect_left(range(count), True, key=is_bad)
        return self.functions[last] if last < count else None


def _report(mixer: Mixer, guilty: str | None, output: Path | None) -> None:
    if guilty is None:
        print("No function is guilty. Suspect the module's data, or calls to local functions.")
        return
    print(f"Guilty: {guilty}")
    print(mixer.symptom([guilty]) or "It goes wrong only beside earlier functions of Floe's.")
    if output:
        print(f"It is in {mixer.extract([guilty], output)}")


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/bisect", description=__doc__)
    parser.add_argument("program", metavar="PROGRAM",
                        help=f"{', '.join(PROGRAMS)}, or a bitcode file with a main function")
    parser.add_argument("-O", dest="level", type=int, choices=toolchain.ALL_LEVELS, default=2)
    parser.add_argument("-o", dest="output", type=Path, metavar="FILE",
                        help="write the guilty function here, as .bc or .ll")
    parser.add_argument("--scale", type=options.positive, help="a real program's workload size")
    options.add_target(parser)
    options.add_floe(parser)
    arguments = parser.parse_args()
    if arguments.program not in PROGRAMS and not Path(arguments.program).is_file():
        parser.error(f"'{arguments.program}' is neither a program nor a file")
    return arguments


def main() -> int:
    arguments = _parse_arguments()
    target, program = arguments.target, PROGRAMS.get(arguments.program)
    toolchain.prepare(target)
    floe = options.floe(arguments, target, arguments.level)
    bitcode = program.bitcode(target) if program else Path(arguments.program)

    def command(executable: Path) -> Command:
        if program:
            return program.command(executable, target, arguments.scale or target.scale)
        return [*target.runner, executable]

    with scratch_folder() as work:
        mixer = Mixer(bitcode, command, floe, work)
        if not mixer.symptom_of_module(bitcode):
            print("Floe's build behaves as llc's does.")
            return 0
        _report(mixer, mixer.first_guilty(note), arguments.output)
    return 1


if __name__ == "__main__":
    exit_with(main)
