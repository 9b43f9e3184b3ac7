"""How `floe run --sandbox` starts and ends a guest."""

import fcntl
import os
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from crosstest.runner.suite import Test
from crosstest.suites.command import expect, expect_match
from devkit.compilers import toolchain
from devkit.compilers.toolchain import Floe
from devkit.system.cache import cached
from devkit.system.process import Failure, attempt

_PROLOGUE = """
#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
volatile int zero;
"""


@dataclass(frozen=True)
class Ending:
    source: str
    status: int
    output: str = ""
    # A pattern for all of standard error.
    errors: str = ""
    flags: Sequence[str] = ()


def _trap(trap: str, body: str, *flags: str, errors: str = "") -> Ending:
    """What the guest printed before its fault must not be lost."""
    return Ending(f"__attribute__((noinline)) int faulty(int n) {{ {body}; return n; }}\n"
                  'int main(void) { printf("before"); return faulty(zero); }',
                  134, "before", f"{errors}floe: trap: {trap}\n(  .+\n)+", flags)


_COUNTS_MEBIBYTES = """int main(void) {
  int count = 0;
  for (void* volatile block; (block = malloc(1 << 20));) ++count;
  return printf("%d", (count + 15) / 16 * 16) < 0;
}"""

_ENDINGS = {
    "arguments": Ending('int main(int n, char** v, char** e) { while (*++v) printf("[%s]", *v);'
                        " return n + (*e != 0); }", 3, "[--lazy][two words]"),
    "exit": Ending('int main(void) { puts("out"); fputs("error", stderr); exit(7); }',
                   7, "out\n", "error"),
    "structors": Ending('__attribute__((constructor)) void a(void) { printf("a"); }\n'
                        '__attribute__((destructor)) void c(void) { printf("c"); }\n'
                        'int main(void) { printf("b"); }', 0, "abc"),
    "constructor-arguments": Ending(
        '__attribute__((constructor)) void f(int n, char** v) { printf("%d %s", n, v[2]); }\n'
        "int main(void) {}", 0, "3 two words"),
    "default-memory": Ending(_COUNTS_MEBIBYTES, 0, "256"),
    "less-memory": Ending(_COUNTS_MEBIBYTES, 0, "16", flags=["--memory-mb=16"]),
    "out-of-bounds": _trap("out-of-bounds in faulty", "*(volatile int*)(long)n = 1"),
    "stack-overflow": _trap("stack-overflow in faulty", "if (!zero) zero = faulty(n + 1)"),
    "bad-call": _trap("bad-call in faulty", "((void (*)(void))(n + 9999L))()"),
    "division": _trap("division in faulty", "n = zero / n"),
    "unreachable": _trap("unreachable in faulty", "if (!n) __builtin_trap()"),
    "abort": _trap("abort in faulty", "if (!n) abort()"),
    "assert": _trap(r"abort in \w+", "assert(n)", errors=".*Assertion `n' failed.\n"),
    "no-files": _trap("missing-import in fopen", 'n = !fopen("file", "r")'),
    "no-clock": _trap("missing-import in time", "n = time(0)"),
    "no-environment": _trap("missing-import in getenv", 'n = !getenv("HOME")'),
    "timeout": Ending("int main(void) { while (!zero); }", 134,
                      errors="floe: trap: timeout in .+\n(  in .+\n)*", flags=["--timeout-ms=50"]),
    "much-output": Ending('int main(void) { for (int i = 0; i < 9999; ++i) printf("%d", i % 7); }',
                          0, "".join(str(i % 7) for i in range(9999))),
    "threads": Ending("int main(void) { pthread_t t; return pthread_create(&t, 0, malloc, 0); }",
                      1, errors="floe: .*thread.*\n"),
    "no-main": Ending("", 1, errors="floe: .*'main'.*\n"),
    "no-memory": Ending("", 1, errors="floe: .*memory-mb.*\n", flags=["--memory-mb=0"]),
    "other-code": Ending("", 1, errors="floe: .*--load.*\n", flags=["--load=libm.so.6"]),
}


# Their output goes to a full pipe that nobody reads.
_STALL_SECONDS = 300
_STALLS = {
    "main": 'int main(void) { for (;;) puts("more"); }',
    "errors": 'int main(void) { for (;;) fputs("more", stderr); }',
    "constructor": '__attribute__((constructor)) void f(void) { for (;;) puts("more"); }\n'
                   "int main(void) {}",
    "last-bytes": 'int main(void) { puts("only"); }',
}


def _bitcode(body: str, floe: Floe) -> Path:
    text = _PROLOGUE + body
    source = cached("sources", "guest.c", [text], lambda path: path.write_text(text))
    return toolchain.compile_c(source, floe.target, ["-O2", "-Wno-everything"])


def _check(ending: Ending, floe: Floe, _: Path) -> None:
    bitcode = _bitcode(ending.source, floe)
    result = attempt(floe.run_command("--sandbox", *ending.flags, bitcode, "--lazy", "two words"),
                     timeout=toolchain.TIMEOUT_SECONDS)
    expect_match(result.stderr, rf"\A{ending.errors}\Z")
    expect((result.returncode, result.stdout), (ending.status, ending.output), "status and output")


def _check_stall(source: str, floe: Floe, _: Path) -> None:
    command = floe.run_command("--sandbox", "--timeout-ms=50", _bitcode(source, floe))
    reader, writer = os.pipe()
    try:
        os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)))
        result = subprocess.run(command, stdout=writer, stderr=writer, timeout=_STALL_SECONDS)
    except subprocess.TimeoutExpired:
        raise Failure("the time limit did not end a stalled write") from None
    finally:
        os.close(reader)
        os.close(writer)
    expect(result.returncode, 134, "status")


def tests() -> Iterator[Test]:
    for name, ending in _ENDINGS.items():
        yield Test(f"command/{name}", partial(_check, ending))
    for name, source in _STALLS.items():
        yield Test(f"command/stalled-{name}", partial(_check_stall, source))
