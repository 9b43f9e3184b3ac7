"""Runs whole programs with `floe run`, eagerly and lazily, and checks that command's promises."""

import os
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from subprocess import CompletedProcess

from crosstest.runner import gdb
from crosstest.runner.suite import Test
from crosstest.suites import whole_programs
from crosstest.suites.command import expect, expect_match
from devkit.compilers import toolchain
from devkit.compilers.targets import Target
from devkit.compilers.toolchain import TIMEOUT_SECONDS, Floe
from devkit.programs.applications import APPLICATIONS
from devkit.programs.catalog import LIBRARIES, PROGRAMS, Program
from devkit.system.process import Command, attempt, run

MODES = {"eager": (), "lazy": ("--lazy",)}


def check_case(source: Path, bitcode: Callable[[], Path], mode: Sequence[str], floe: Floe,
               work: Path) -> None:
    """A case's second half is a module too, since the two may refer to each other."""
    peers = []
    if "#ifdef PEER" in source.read_text():
        peer = whole_programs.compile_case(source, floe.target, ["-O2", "-DPEER"])
        peers.append(f"--link={peer}")
    run(floe.run_command(*mode, *peers, bitcode()), cwd=work, timeout=TIMEOUT_SECONDS)


def _quad_routines(archive: Path, target: Target, work: Path) -> Path:
    """A shared library of an archive's routines for fp128, which ARM32's libgcc lacks."""
    run([f"llvm-objcopy-{toolchain.LLVM}", "--wildcard", "--set-symbol-visibility=__*tf*=default",
         archive, work / "visible.a"])
    # They name Rust's personality routine, but nothing unwinds through them.
    run([target.tool("gcc"), "-shared", "-Wl,--gc-sections,--whole-archive", "visible.a",
         "-Wl,--no-whole-archive,--defsym=rust_eh_personality=0", "-o", "libquad.so"], cwd=work)
    return work / "libquad.so"


def check_program(program: Program, mode: Sequence[str], floe: Floe, work: Path,
                  optimized: bool = True) -> None:
    target = floe.target
    arguments: Command = [program.bitcode(target, optimized), str(target.scale), *program.scripts()]
    loads = [f"--load={_quad_routines(archive, target, work)}"
             for archive in program.libraries(target) if target.architecture == "arm32"]
    command = floe.run_command(*mode, *loads, *arguments)
    whole_programs.compare_output(program, run(command, cwd=work, timeout=TIMEOUT_SECONDS), floe)


class _Folder:
    def __init__(self, floe: Floe, work: Path) -> None:
        self.floe = floe
        self.work = work

    def add(self, name: str, source: str) -> None:
        """Makes NAME.bc of NAME.c, or NAME.so by the target's own compiler."""
        path = self.work / name
        path.with_suffix(".c").write_text(source)
        target = self.floe.target
        compiler = ([target.tool("gcc"), "-shared", "-fPIC"] if path.suffix == ".so" else
                    [toolchain.CLANG, f"--target={target.triple}", "-emit-llvm", "-c"])
        run([*compiler, "-O1", path.with_suffix(".c"), "-o", path])

    def run(self, status: int, *arguments: str) -> CompletedProcess[str]:
        result = attempt(self.floe.run_command(*arguments), cwd=self.work, timeout=TIMEOUT_SECONDS)
        expect(result.returncode, status, f"the exit status, after {result.stderr!r}")
        return result


def _main_has_its_arguments_and_sets_the_status(folder: _Folder) -> None:
    folder.add("a.bc", r"""
        #include <stdio.h>
        #include <stdlib.h>
        static void first(void) { puts("atexit"); }
        __attribute__((destructor)) static void second(void) { puts("destructor"); }
        int main(int argc, char **argv, char **envp) {
          extern char **environ;
          atexit(first);
          while (*argv) printf("[%s]", *argv++);
          if (argc == 1) exit(9);
          return envp == environ ? 40 + argc : 1;
        }""")
    expect(folder.run(44, "a.bc", "--help", "", "é x").stdout,
           "[a.bc][--help][][é x]atexit\ndestructor\n", "the output")
    expect(folder.run(9, "--lazy", "a.bc").stdout, "[a.bc]atexit\ndestructor\n", "the output")


def _libraries_and_modules_add_symbols(folder: _Folder) -> None:
    folder.add("a.bc", """extern __thread int five; int seven(void); int eleven = 11;
                          int main(void) { return five + seven(); }""")
    folder.add("b.bc", "extern int eleven; int seven(void) { return eleven - 4; }")
    folder.add("libfive.so", "__thread int padding = 1, five = 5;")
    expect(folder.run(1, "a.bc").stderr, "floe: a.bc: unresolved symbols 'five', 'seven'\n",
           "the message")
    folder.run(12, "--load=libfive.so", "--link", "b.bc", "a.bc")
    expect_match(folder.run(1, "--load=libsix.so", "a.bc").stderr, r"^floe: libsix\.so: .*\n$")
    expect_match(folder.run(1, "--link=a.c", "a.bc").stderr, r"^floe: a\.c: this is text")
    expect(folder.run(1, "--link=b.bc", "--link=b.bc", "a.bc").stderr,
           "floe: b.bc: symbol 'seven' is already defined\n", "the message")


def _faults_are_named(folder: _Folder) -> None:
    folder.add("library.bc", "int x;")
    expect(folder.run(1, "library.bc").stderr, "floe: library.bc: no module defines 'main'\n",
           "the message")
    folder.add("a.bc", """int puts(const char *);
                          __attribute__((noinline)) void bad(void) { __asm__("unheard of"); }
                          int main(int argc, char **argv) { puts("ran"); if (argc > 1) bad(); }""")
    eager = folder.run(1, "a.bc")
    expect((eager.stdout, eager.stderr[:30]), ("", "floe: a.bc: in function 'bad':"), "eagerly")
    folder.run(0, "--lazy", "a.bc")
    lazy = folder.run(1, "--lazy", "a.bc", "now")
    expect((lazy.stdout, lazy.stderr[:24]), ("ran\n", "floe: in function 'bad':"), "lazily")


def _only_a_known_function_is_drawn(folder: _Folder) -> None:
    folder.add("a.bc", "int other(void); int main(void) { return 0; }")
    folder.add("b.bc", "int other(void) { return 1; }")
    for mode in ((), ("--lazy",), ("--sandbox",)):
        for flag in ("--dot-cfg=other", "--dot-dag=other"):
            expect_match(folder.run(1, "-O2", *mode, flag, "a.bc").stderr,
                         "^floe: a.bc: can't draw 'other': ")
    folder.run(0, "--dot-cfg=other", "--link=b.bc", "a.bc")
    folder.run(0, "--dot-cfg=main", "--sandbox", "a.bc")
    expect(sorted(path.name for path in folder.work.glob("*.dot")),
           ["main.cfg.dot", "other.cfg.dot"], "the pictures")


def remove_jitdumps(process: str) -> int:
    dumps = list(Path("/tmp").glob(f"floe-perf-*/jit-{process}.dump"))
    for dump in dumps:
        shutil.rmtree(dump.parent)
    return len(dumps)


def _perf_gets_a_map_only_if_asked(folder: _Folder) -> None:
    folder.add("a.bc", r"""int printf(const char *, ...), getpid(void), odd(void) __asm__("a\nb");
                           int odd(void) { return 1; }
                           int main(void) { printf("%d %lx", getpid(), (unsigned long)odd); }""")
    for flags in ((), ("--perf",)):
        process, address = folder.run(0, *flags, "a.bc").stdout.split()
        path = Path(f"/tmp/perf-{process}.map")
        expect(path.exists(), bool(flags), "whether there is a map")
        expect(remove_jitdumps(process), len(flags), "the number of jitdump files")
    text = path.read_text()
    os.unlink(path)
    expect_match(text, rf"^{address} [0-9a-f]+ a\\nb\n[0-9a-f]+ [0-9a-f]+ main\n$")


def _debug(folder: _Folder, script: Sequence[str], *arguments: str) -> str:
    return gdb.transcript(folder.floe.run_command(*arguments), folder.floe.target, script,
                          folder.work)


def _gdb_names_frames_only_if_asked(folder: _Folder) -> None:
    folder.add("a.bc", """void abort(void);
        __attribute__((noinline)) static int inner(int x) { if (x) abort(); return x; }
        __attribute__((noinline)) int outer(int x) { volatile char a[99]; return inner(x) + *a; }
        int main(int argc, char **argv) { return outer(argc) + 1; }""")

    def frames(*flags: str) -> list[str]:
        output = _debug(folder, ["break outer", "continue", "continue", "backtrace"], *flags,
                        "a.bc")
        return re.findall(r"(?m)^(?:#\d+ |Breakpoint 1,).* in (inner|outer|main) \(\)$", output)

    for mode in MODES.values():
        expect(frames("--gdb", *mode)[:4], ["outer", "inner", "outer", "main"], "what GDB shows")
    expect("outer" in frames(), False, "whether GDB knows the function unasked")


def _in_folder(check: Callable[[_Folder], None], floe: Floe, work: Path) -> None:
    check(_Folder(floe, work))


def tests(target: Target) -> Iterator[Test]:
    checks = [_main_has_its_arguments_and_sets_the_status, _libraries_and_modules_add_symbols,
              _faults_are_named, _only_a_known_function_is_drawn, _perf_gets_a_map_only_if_asked,
              _gdb_names_frames_only_if_asked]
    for check in checks:
        yield Test(f"command/{check.__name__[1:].replace('_', '-')}", partial(_in_folder, check),
                   is_long=bool(target.runner) and check is _gdb_names_frames_only_if_asked)
    for name, mode in MODES.items():
        for case, source, bitcode in whole_programs.case_modules(target):
            yield Test(f"{case}/{name}", partial(check_case, source, bitcode, mode),
                       levels=toolchain.BACK_END_LEVELS)
        for program in (PROGRAMS | LIBRARIES | APPLICATIONS).values():
            yield Test(f"{program.name}/{name}", partial(check_program, program, mode),
                       is_long=program.name not in PROGRAMS)
