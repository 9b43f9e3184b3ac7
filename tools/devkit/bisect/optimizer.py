"""Finds the passes and the function of a fault that shows only under Floe's optimiser.

Mixing objects would hide such a fault, since it keeps functions from being inlined. So each trial
has Floe compile the whole module, with some passes disabled or some functions marked optnone.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from devkit.bisect.trials import NAME, Log, Trials, first_guilty
from devkit.compilers import toolchain
from devkit.compilers.toolchain import Floe
from devkit.system.process import run


def _callees_first(calls: Mapping[str, Sequence[str]]) -> Iterator[str]:
    seen: set[str] = set()
    path = [("", iter(calls))]
    while path:
        callee = next((name for name in path[-1][1] if name in calls and name not in seen), None)
        if callee is not None:
            seen.add(callee)
            path.append((callee, iter(calls[callee])))
        elif finished := path.pop()[0]:
            yield finished


@dataclass(frozen=True)
class Search:
    bitcode: Path
    trials: Trials
    floe: Floe
    llvm: int = toolchain.LLVM
    log: Log = lambda _: None

    def _without(self, passes: Sequence[str]) -> Floe:
        return replace(self.floe, level=toolchain.OPTIMIZER_LEVEL,
                       flags=(*self.floe.flags, *(f"--disable-pass={name}" for name in passes)))

    def needed_passes(self) -> list[str]:
        """Optional passes that show the fault, while the others are off, and of which none can go.

        Late passes are tried first. Hiding a fault by dropping an early one proves less.
        """
        passes = re.findall(r"([a-z-]+)\*", run([self.floe.path, "--help"]))
        spared: list[str] = []
        for name in reversed(passes):
            if is_bad := self.trials.symptom(self._without([*spared, name]), self.bitcode):
                spared.append(name)
            self.log(f"Without {name}: {'bad' if is_bad else 'good'}")
        return [name for name in passes if name not in spared]

    def _functions(self) -> list[str]:
        """Those that can be kept from the optimiser. Each follows those that it may inline."""
        text = run([f"llvm-dis-{self.llvm}", self.bitcode, "-o", "-"])
        pattern = rf"(?m)^(?:; Function Attrs: (.*)\n)?define [^@]*{NAME}((?:.*\n)*?)}}$"
        definitions = re.findall(pattern, text)
        inlined = {name for attributes, name, _ in definitions if "alwaysinline" in attributes}
        calls = {name: re.findall(NAME, body) for _, name, body in definitions}
        return [name for name in _callees_first(calls) if name not in inlined]

    def guilty_function(self) -> str | None:
        functions = self._functions()

        def symptom(optimized: Sequence[str]) -> str | None:
            marks, marked = self.trials.work / "marks.csv", self.trials.work / "marked.bc"
            marks.write_text("".join(f"{name},noinline\n{name},optnone\n"
                                     for name in functions[len(optimized):]))
            run([f"opt-{self.llvm}", "-passes=forceattrs", f"-forceattrs-csv-path={marks}",
                 "-disable-verify", self.bitcode, "-o", marked])
            return self.trials.symptom(self._without([]), marked)

        return None if symptom([]) else first_guilty(functions, symptom, self.log)

    def extract(self, function: str, output: Path) -> Path:
        """With all that it calls."""
        run([f"llvm-extract-{self.llvm}", self.bitcode, "--recursive", f"--func={function}",
             *(["-S"] if output.suffix == ".ll" else []), "-o", output])
        return output
