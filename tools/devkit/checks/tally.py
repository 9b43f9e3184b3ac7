"""Counts of tests, and the line that reports them."""

import re
from dataclasses import dataclass


@dataclass
class Tally:
    passed: int = 0
    failed: int = 0

    def count(self, passed: bool) -> None:
        self.passed += passed
        self.failed += not passed

    def absorb(self, line: str) -> bool:
        """Adds the counts, if the line is another tally's report."""
        match = re.fullmatch(r"(\d+) passed, (\d+) failed", line.strip())
        if match:
            self.passed += int(match[1])
            self.failed += int(match[2])
        return match is not None

    def finish(self) -> int:
        """Prints the report and returns the exit status."""
        print(f"{self.passed} passed, {self.failed} failed", flush=True)
        return int(self.failed > 0 or self.passed == 0)
