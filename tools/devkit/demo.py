"""Compiles a real program's unoptimised bitcode with Floe, runs it, and prints the compile time."""

import argparse

from devkit.bench.measure import cpu_milliseconds
from devkit.compilers import options, toolchain
from devkit.compilers.targets import X86_64
from devkit.programs.catalog import PROGRAMS
from devkit.system.cache import scratch_folder
from devkit.system.process import Failure, exit_with, note


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/demo", description=__doc__)
    parser.add_argument("program", nargs="?", type=options.entry_of(PROGRAMS), default="lua",
                        metavar="PROGRAM", help=f"{', '.join(PROGRAMS)} (default: lua)")
    options.add_floe(parser)
    arguments = parser.parse_args()
    program, target = arguments.program, X86_64
    toolchain.prepare(target)
    floe = options.floe(arguments, target, 2)
    note(f"Compiling {program.name} to bitcode with {toolchain.CLANG}, as a front end only")
    bitcode = program.bitcode(target, optimized=False)

    with scratch_folder() as work:
        note("Compiling that with Floe, and running its workload\n")
        ours = cpu_milliseconds(floe.command(bitcode, work / "floe.o"))
        output = program.output([work / "floe.o"], target, target.scale, work)
        print(output, flush=True)
        note(f"Compiling it with {toolchain.CLANG} -O2, to compare\n")
        theirs = cpu_milliseconds(
            [*toolchain.clang_command(target, 2, program.llvm), bitcode, "-o", work / "clang.o"])
        if output != program.output([work / "clang.o"], target, target.scale, work):
            raise Failure("clang's build prints something else")

    print(f"{bitcode.name}, {bitcode.stat().st_size // 1024} KiB: both builds print the same.")
    print(f"Compile time (CPU): floe -O2 {ours:.1f} ms, clang -O2 {theirs:.0f} ms, "
          f"a ratio of {theirs / ours:.1f}.")
    return 0


if __name__ == "__main__":
    exit_with(main)
