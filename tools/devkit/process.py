"""Running other programs."""

import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NoReturn, TypeVar

Command = Sequence[str | Path]
T = TypeVar("T")
R = TypeVar("R")

_QUOTED_LINES = 20


class Failure(Exception):
    """Something went wrong that the user can read about, and that needs no traceback."""


def show(command: Command) -> str:
    return shlex.join(str(word) for word in command)


def describe_exit(status: int) -> str:
    return f"died of {signal.Signals(-status).name}" if status < 0 else f"exited with {status}"


def attempt(command: Command, *, cwd: Path | None = None,
            timeout: float | None = None) -> subprocess.CompletedProcess[str]:
    """Runs a command with its output captured, whatever its exit status."""
    try:
        return subprocess.run(command, cwd=cwd, timeout=timeout, stdin=subprocess.DEVNULL,
                              capture_output=True, text=True, errors="backslashreplace")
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
