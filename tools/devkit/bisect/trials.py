"""Builds and runs a program again and again, to see when it goes wrong."""

import bisect
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from devkit.compilers import toolchain
from devkit.compilers.targets import Target
from devkit.compilers.toolchain import Floe
from devkit.system.process import Command, Failure, run

# A global's name in LLVM's text.
NAME = r'@"?((?<=")[^"]*|[-\w$.]+)"?'

Log = Callable[[str], object]


class Trials:
    """`command` runs an executable, and must print what it does for the reference object."""

    def __init__(self, reference: Path, command: Callable[[Path], Command], target: Target,
                 work: Path, libraries: Sequence[Path] = ()) -> None:
        self.command, self.target, self.work, self.libraries = command, target, work, libraries
        started = time.monotonic()
        self.expected = self._output([reference], toolchain.TIMEOUT_SECONDS)
        self.timeout = 5 + round(20 * (time.monotonic() - started))

    def _output(self, objects: Sequence[Path], timeout: float) -> str:
        executable = toolchain.link([*objects, *self.libraries], self.target, self.work / "trial")
        return run(self.command(executable), timeout=timeout)

    def symptom(self, floe: Floe, bitcode: Path, *rest: Path) -> str | None:
        """What goes wrong when Floe's object for this module is linked ahead of the rest."""
        try:
            code = floe.compile(bitcode, self.work / "floe.o")
            same = self._output([code, *rest], self.timeout) == self.expected
        except Failure as failure:
            return str(failure)
        return None if same else "the output differs"


def first_guilty(functions: Sequence[str], symptom: Callable[[Sequence[str]], str | None],
                 log: Log) -> str | None:
    """The end of the shortest bad prefix, which is guilty even if a fault takes two."""
    def is_bad(last: int) -> bool:
        bad = symptom(functions[:last + 1]) is not None
        log(f"With {last + 1} of {len(functions)} functions: {'bad' if bad else 'good'}")
        return bad

    last = bisect.bisect_left(range(len(functions)), True, key=is_bad)
    return functions[last] if last < len(functions) else None
