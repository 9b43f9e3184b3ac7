"""Remembers which tests have passed, so that a run that is cut off resumes.

A record belongs to one state of everything that could change an outcome. Any change to that starts
a new, empty record: nothing tries to work out which tests a change affects.
"""

import threading
from collections.abc import Iterable, Sequence
from pathlib import Path

from devkit.compilers.toolchain import Floe
from devkit.system import packages
from devkit.system.cache import digest
from devkit.system.paths import CACHE, ROOT

# The tests and their runner, and all that goes into the programs that some tests build.
_CHECKOUT = tuple(ROOT / name for name in (".bazelrc", "BUILD", "README.md", "WORKSPACE",
                                           "crosstest", "src", "third_party", "tools"))


def _files_under(places: Iterable[Path]) -> list[Path]:
    return [file for place in places for file in sorted([place, *place.rglob("*")])
            if file.is_file() and "__pycache__" not in file.parts]


def _is_program(file: Path) -> bool:
    with open(file, "rb") as stream:
        return stream.read(4) == b"\x7fELF"


class Record:
    """A log with a line for each outcome, of which a test's last counts."""

    def __init__(self, floe: Floe, sources: Sequence[Path] = _CHECKOUT,
                 folder: Path = CACHE / "passed") -> None:
        """It covers every level, since a test's name has the level in it."""
        commands = [floe.path, *([floe.emulated] if floe.emulated else [])]
        files = _files_under(sources)
        self._inputs = [*commands, *files]
        self._times = self._times_of_change()
        # A script says nothing of the program that it runs.
        self._is_sound = all(map(_is_program, commands))
        tools = packages.versions(*packages.REFERENCE, *floe.target.packages)
        self._log = folder / digest([repr(floe.target), repr(floe.flags), tools, *map(str, files),
                                     *self._inputs])
        self._lock = threading.Lock()
        folder.mkdir(parents=True, exist_ok=True)

    def _times_of_change(self) -> list[int]:
        try:
            return [file.stat().st_ctime_ns for file in self._inputs]
        except FileNotFoundError:
            return []

    def passes(self) -> set[str]:
        lines = self._log.read_text().splitlines() if self._log.exists() else []
        last = {name: outcome for outcome, _, name in (line.partition(" ") for line in lines)}
        return {name for name, outcome in last.items() if outcome == "pass"}

    def add(self, name: str, passed: bool) -> None:
        """Once an input has changed during the run, an outcome may not be the recorded state's."""
        with self._lock:
            self._is_sound = self._is_sound and self._times_of_change() == self._times
            if self._is_sound:
                with open(self._log, "a") as log:
                    log.write(f"{'pass' if passed else 'fail'} {name}\n")
