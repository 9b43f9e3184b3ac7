"""Measures how Floe's time and memory grow when a module of some extreme shape grows tenfold."""

import inspect
from pathlib import Path

from devkit.bench import measure
from devkit.bench.shapes import Shape
from devkit.compilers import toolchain
from devkit.compilers.targets import Target
from devkit.compilers.toolchain import Floe
from devkit.system.cache import cached
from devkit.system.process import run

FACTOR = 10


def bitcode(shape: Shape, n: int, target: Target) -> Path:
    text = "\n".join(shape.lines(n))

    def make(output: Path) -> None:
        source = output.with_suffix(".ll")
        source.write_text(text)
        # LLVM's verifier is itself quadratic on some of these.
        run([toolchain.OPT, f"-mtriple={target.triple}", "-passes=strip-nondebug",
             "-disable-verify", "--preserve-bc-uselistorder=false", source,
             "-o", output])
        if shape.finish:
            shape.finish(output)

    finish = inspect.getsource(shape.finish) if shape.finish else "strip-nondebug"
    return cached("bitcode", f"{shape.name}.bc", [target.triple, finish, text], make)


def factors(shape: Shape, floe: Floe, rounds: int, counts_instructions: bool) -> dict[str, float]:
    """How many times more the larger module takes, and what it takes."""
    large = bitcode(shape, shape.size, floe.target)
    # Larger numbers take more bits, so a tenth of the count is less than a tenth of the file.
    guess = bitcode(shape, shape.size // FACTOR, floe.target)
    count = shape.size * large.stat().st_size // (FACTOR**2 * guess.stat().st_size)
    modules = {"small": bitcode(shape, count, floe.target), "large": large}
    commands = {size: floe.command(module, Path("/dev/null"), "null")
                for size, module in modules.items()}
    if counts_instructions:
        work, unit = "executed", "millions"
        spent = measure.least_of(1, measure.million_instructions, commands)
    else:
        work, unit = "time", "ms"
        spent = measure.least_of(rounds, measure.cpu_milliseconds, commands)
    memory = measure.least_of(1, measure.peak_mebibytes, commands)
    return {"bitcode": modules["large"].stat().st_size / modules["small"].stat().st_size,
            work: spent["large"] / spent["small"], "memory": memory["large"] / memory["small"],
            unit: spent["large"], "MiB": memory["large"]}
