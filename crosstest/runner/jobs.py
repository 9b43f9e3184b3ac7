"""Runs tests and counts their outcomes, so that no suite can pass by leaving its tests out."""

import shutil
import tempfile
import textwrap
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from crosstest.runner.record import Record
from crosstest.runner.suite import CannotRun, NoReference, Test
from devkit.checks.tally import Tally
from devkit.compilers.toolchain import Floe
from devkit.system.process import Failure, in_parallel

# The percentage of a suite's selected tests that may have no reference. In the others, none may.
_CEILINGS = {"torture": 10, "csmith": 20, "sandbox": 12, "unoptimized": 10}
# A small selection may have more than its share, by one program in each of its four builds.
_ALLOWANCE = 4

# None is a pass.
Outcome = Failure | NoReference | CannotRun | None


@dataclass(frozen=True)
class Job:
    name: str
    test: Test
    floe: Floe

    @property
    def suite(self) -> str:
        return self.name.partition("/")[0]

    def outcome(self, keep: bool) -> Outcome:
        work = Path(tempfile.mkdtemp(prefix="floe-crosstest-"))
        try:
            self.test.check(self.floe, work)
            return None
        except (NoReference, CannotRun) as reason:
            return reason
        except Failure as failure:
            return Failure(f"{failure}\nits files are in {work}") if keep else failure
        finally:
            if not keep:
                shutil.rmtree(work)


def _ceiling(suite: str, selected: int) -> int:
    return selected * _CEILINGS[suite] // 100 + _ALLOWANCE if suite in _CEILINGS else 0


def run_jobs(jobs: Sequence[Job], report: Callable[[str], object], keep: bool = False,
             threads: int | None = None, record: Record | None = None,
             afresh: bool = False) -> Tally:
    """A suite that is past its ceiling counts as one more failed test."""
    def run(job: Job) -> Outcome:
        outcome = job.outcome(keep)
        if record is not None:
            record.add(job.name, outcome is None)
        return outcome

    passes = set() if record is None or afresh else record.passes()
    pending = [job for job in jobs if job.name not in passes]
    tally = Tally(passed=len(jobs) - len(pending))
    if tally.passed > 0:
        report(f"{tally.passed} of {len(jobs)} tests are remembered as passed; --afresh runs them")
    unreferenced: Counter[str] = Counter()
    for job, outcome in zip(pending, in_parallel(run, pending, threads)):
        if isinstance(outcome, CannotRun):
            report(f"cannot run {job.name}: {outcome}")
        elif isinstance(outcome, NoReference):
            report(f"no reference for {job.name}: {outcome}")
            unreferenced[job.suite] += 1
        else:
            tally.count(outcome is None)
            if outcome is not None:
                report(f"FAIL {job.name}\n{textwrap.indent(str(outcome), '  ')}")
    selected = Counter(job.suite for job in jobs)
    for suite, count in unreferenced.items():
        if count > (ceiling := _ceiling(suite, selected[suite])):
            tally.count(False)
            report(f"FAIL {suite}\n  {count} of {selected[suite]} tests have no reference, "
                   f"and at most {ceiling} may")
    return tally
