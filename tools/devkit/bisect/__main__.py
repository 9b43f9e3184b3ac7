"""Finds the function that Floe miscompiles, and the pass too if the optimiser has a part in it."""

import argparse
from dataclasses import replace
from pathlib import Path

from devkit.bisect.mixer import Mixer
from devkit.bisect.optimizer import Search
from devkit.bisect.trials import Trials
from devkit.compilers import options, toolchain
from devkit.programs.applications import APPLICATIONS
from devkit.programs.catalog import LIBRARIES, PROGRAMS
from devkit.programs.untuned import WHOLE_UNTUNED
from devkit.system.cache import scratch_folder
from devkit.system.process import Command, exit_with, note

_PROGRAMS = PROGRAMS | LIBRARIES | APPLICATIONS | WHOLE_UNTUNED


def _blame_back_end(mixer: Mixer, output: Path | None) -> None:
    if (guilty := mixer.first_guilty(note)) is None:
        print("No function is guilty. Suspect the module's data, or calls to local functions.")
        return
    print(f"Guilty: {guilty}")
    print(mixer.symptom([guilty]) or "It goes wrong only beside earlier functions of Floe's.")
    if output:
        print(f"It is in {mixer.extract([guilty], output)}")


def _blame_optimizer(search: Search, output: Path | None) -> None:
    passes, guilty = search.needed_passes(), search.guilty_function()
    print(f"It takes these passes, of which the last is likeliest guilty: {' '.join(passes)}"
          if passes else "It takes no optional pass.")
    if guilty is None:
        print("No function is guilty. Suspect what is always inlined, or what the module drops.")
        return
    print(f"Guilty: {guilty}")
    if output:
        print(f"It is in {search.extract(guilty, output)}")


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/bisect", description=__doc__)
    parser.add_argument("program", metavar="PROGRAM",
                        help=f"{', '.join(_PROGRAMS)}, or a bitcode file with a main function")
    parser.add_argument("--unoptimized", action="store_true",
                        help="take a real program's bitcode as its front end leaves it")
    parser.add_argument("-O", dest="level", type=int, choices=toolchain.ALL_LEVELS, default=2)
    parser.add_argument("-o", dest="output", type=Path, metavar="FILE",
                        help="write the guilty function here, as .bc or .ll")
    parser.add_argument("--scale", type=options.positive, help="a real program's workload size")
    options.add_target(parser)
    options.add_floe(parser)
    arguments = parser.parse_args()
    if arguments.program not in _PROGRAMS and not Path(arguments.program).is_file():
        parser.error(f"'{arguments.program}' is neither a program nor a file")
    return arguments


def main() -> int:
    arguments = _parse_arguments()
    target, program = arguments.target, _PROGRAMS.get(arguments.program)
    toolchain.prepare(target)
    floe = options.floe(arguments, target, arguments.level)
    bitcode, llvm, libraries = Path(arguments.program), toolchain.LLVM, []
    if program:
        bitcode = program.bitcode(target, not arguments.unoptimized)
        llvm, libraries = program.llvm, program.libraries(target)

    def command(executable: Path) -> Command:
        if program:
            return program.command(executable, target, arguments.scale or target.scale)
        return [*target.runner, executable]

    with scratch_folder() as work:
        reference = toolchain.clang_object(bitcode, target, 0, llvm)
        trials = Trials(reference, command, target, work, libraries)
        if (symptom := trials.symptom(floe, bitcode)) is None:
            print("Floe's build behaves as LLVM's does.")
            return 0
        note(symptom)
        back_end = replace(floe, level=min(floe.level, 1))
        if trials.symptom(back_end, bitcode):
            _blame_back_end(Mixer(bitcode, trials, back_end), arguments.output)
        else:
            _blame_optimizer(Search(bitcode, trials, floe, llvm, note), arguments.output)
    return 1


if __name__ == "__main__":
    exit_with(main)
