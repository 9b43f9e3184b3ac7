"""Running other programs."""

import os
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NoReturn, TypeVar

Command = Sequence[str | Path]
T = TypeVar("T")
R = TypeVar("R")

_QUOTED_LINES = 20
_POLL_SECONDS = 0.05
# A deadlocked process uses no CPU time, so it is ended this long after its timeout.
_PATIENCE_SECONDS = 300


class Failure(Exception):
    """Something went wrong that the user can read about, and that needs no traceback."""


def show(command: Command) -> str:
    return shlex.join(str(word) for word in command)


def describe_exit(status: int) -> str:
    return f"died of {signal.Signals(-status).name}" if status < 0 else f"exited with {status}"


def _cpu_seconds(pid: int) -> float:
    """The time of a process and of the children that it has waited for, as proc(5) gives it."""
    after_name = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, after_name[11:15])) / os.sysconf("SC_CLK_TCK")


def _finish(child: subprocess.Popen[str], timeout: float | None) -> tuple[str, str]:
    if timeout is None:
        return child.communicate()
    deadline = time.monotonic() + timeout + _PATIENCE_SECONDS
    while (left := timeout - _cpu_seconds(child.pid)) > 0 and time.monotonic() < deadline:
        with suppress(subprocess.TimeoutExpired):
            return child.communicate(timeout=max(left, _POLL_SECONDS))
    child.kill()
    raise subprocess.TimeoutExpired(child.args, timeout)


def attempt(command: Command, *, cwd: Path | None = None,
            timeout: float | None = None) -> subprocess.CompletedProcess[str]:
    """Runs a command with its output captured, whatever its exit status.

    The timeout is in seconds of CPU time, so that a busy machine fails no test.
    """
    try:
        with subprocess.Popen(command, cwd=cwd, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE, text=True,
                              errors="backslashreplace") as child:
            output, errors = _finish(child, timeout)
        return subprocess.CompletedProcess(command, child.returncode, output, errors)
    except subprocess.TimeoutExpired:
        raise Failure(f"still running after {timeout} s: {show(command)}") from None
    except OSError as error:
        raise Failure(f"cannot run {command[0]}: {error.strerror}") from None


def run(command: Command, *, cwd: Path | None = None, timeout: float | None = None) -> str:
    """Returns the standard output of a command that has to succeed."""
    result = attempt(command, cwd=cwd, timeout=timeout)
    if result.returncode != 0:
        headline = f"{describe_exit(result.returncode)}: {show(command)}"
        raise Failure("\n".join([headline, *result.stderr.splitlines()[:_QUOTED_LINES]]))
    return result.stdout


def in_parallel(work: Callable[[T], R], items: Iterable[T],
                jobs: int | None = None) -> Iterator[R]:
    """Maps over the items in order, on `jobs` threads or else one for each core."""
    with ThreadPoolExecutor(jobs or len(os.sched_getaffinity(0))) as pool:
        yield from pool.map(work, items)


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def exit_with(main: Callable[[], int]) -> NoReturn:
    """Runs a script's main function, and reports a Failure as a plain message."""
    # Stop quietly when piped into head.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        sys.exit(main())
    except Failure as failure:
        sys.exit(f"error: {failure}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
