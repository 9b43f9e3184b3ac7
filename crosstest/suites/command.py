"""Checks what docs/command.md promises: flags, files, errors and determinism."""

import os
import re
import resource
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from crosstest.runner.suite import CannotRun, Test, for_back_end
from devkit.compilers import toolchain
from devkit.compilers.targets import X86_64, Target
from devkit.compilers.toolchain import Floe
from devkit.package import sizes
from devkit.programs.catalog import PROGRAMS
from devkit.system import packages
from devkit.system.process import Failure, run, show

GOOD = """
@total = global i32 40
define i32 @count(i32 %x) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %y = load i32, ptr %slot
  %n = call i32 @llvm.ctpop.i32(i32 %y)
  ret i32 %n
}
define i32 @main() {
  %n = call i32 @count(i32 5)
  %t = load i32, ptr @total
  %sum = add i32 %n, %t
  %wrong = sub i32 %sum, 42
  ret i32 %wrong
}
"""
# A loop with a rare path, from which there is a second way out. Each block calls its namesake.
WEIGHTED = """
declare i1 @head()
declare i1 @rare()
declare void @leave()
declare i1 @latch()
declare void @done()
define void @walk() {
  br label %head
head:
  %is_rare = call i1 @head()
  br i1 %is_rare, label %rare, label %latch, !prof !{!"branch_weights", i32 1, i32 1000000}
rare:
  %leaves = call i1 @rare()
  br i1 %leaves, label %leave, label %latch
leave:
  call void @leave()
  ret void
latch:
  %repeats = call i1 @latch()
  br i1 %repeats, label %head, label %done
done:
  call void @done()
  ret void
}
"""
OLD_CONTENTS = b"an earlier output"


def _unsupported(name: str, padding: int = 0) -> str:
    """A function that Floe refuses, after `padding` instructions that it accepts."""
    return (f'define void @"{name}"(ptr %p) {{\n' + "store volatile i8 0, ptr %p\n" * padding
            + "call void @llvm.hexagon.Y2.dczeroa(ptr %p)\nret void }\n")


def expect(actual: object, expected: object, what: str) -> None:
    if actual != expected:
        raise Failure(f"{what}: expected {expected!r:.300}, but got {actual!r:.300}")


def expect_match(text: str, pattern: str, matches: bool = True) -> None:
    if bool(re.search(pattern, text)) != matches:
        raise Failure(f"expected {'a' if matches else 'no'} match for {pattern!r} in:\n{text}")


class Shell:
    """Runs Floe in a folder that holds GOOD as a.bc."""

    def __init__(self, floe: Floe, work: Path) -> None:
        self.floe = floe
        self.work = work
        self.bitcode = self.add_module("a.bc", GOOD)

    def add_module(self, name: str, text: str) -> bytes:
        source = f'target triple = "{self.floe.target.triple}"\n{text}'
        subprocess.run([toolchain.LLVM_AS, "-o", self.work / name], input=source.encode(),
                       check=True)
        return self.read(name)

    def read(self, name: str) -> bytes:
        return (self.work / name).read_bytes()

    def write(self, name: str, text: str) -> Path:
        (self.work / name).write_text(text)
        return self.work / name

    def files(self) -> list[str]:
        return sorted(os.listdir(self.work))

    def exits(self, status: int, *arguments: str, **options: Any) -> tuple[bytes, str]:
        """Returns the standard output and error."""
        command = [str(self.floe.path), f"-O{self.floe.level}", *arguments]
        options = {"input": b"", "stdout": subprocess.PIPE, **options}
        result = subprocess.run(command, cwd=self.work, stderr=subprocess.PIPE,
                                timeout=toolchain.TIMEOUT_SECONDS, **options)
        errors = result.stderr.decode(errors="backslashreplace")
        expect(result.returncode, status, f"{show(command)}\n{errors}exit status")
        return result.stdout, errors

    def output(self, *arguments: str, **options: Any) -> bytes:
        output, errors = self.exits(0, *arguments, **options)
        expect(errors, "", "standard error")
        return output

    def object(self, *flags: str, name: str = "a.bc") -> bytes:
        return self.output(name, "-o", "-", *flags)

    def text(self, *flags: str, name: str = "a.bc") -> str:
        return self.object("-filetype=asm", *flags, name=name).decode()

    def report(self, *flags: str) -> str:
        return self.exits(0, "a.bc", "-filetype=null", *flags)[1]

    def fails(self, pattern: str, *arguments: str, **options: Any) -> None:
        output, errors = self.exits(1, *arguments, **options)
        expect(output or b"", b"", "standard output")
        expect_match(errors, r"\Afloe: [^\n]*\n\Z")
        expect_match(errors, pattern)


def names_its_output_as_llc_does(shell: Shell) -> None:
    shell.add_module("b.bitcode", GOOD)
    shell.output("a.bc")
    shell.output("a.bc", "-filetype=asm")
    shell.output("b.bitcode")
    shell.output("a.bc", "-filetype=null", "-o", "nothing")
    expect(shell.files(), ["a.bc", "a.o", "a.s", "b.bitcode", "b.bitcode.o"], "files")
    expect(shell.output(input=shell.bitcode), shell.read("a.o"), "from a pipe")
    expect(shell.output("-", input=shell.bitcode), shell.read("a.o"), "from -")


def a_name_that_ends_in_s_implies_text(shell: Shell) -> None:
    shell.output("a.bc", "-o", "text.s")
    shell.output("a.bc", "-o", "binary.s", "-filetype=obj")
    expect(shell.read("text.s").decode(), shell.text(), "text.s")
    expect(shell.read("binary.s"), shell.object(), "binary.s")


def each_choice_of_sections_and_relocation_runs(shell: Shell) -> None:
    target = shell.floe.target
    for flags in (["-relocation-model=static"], ["-function-sections", "-data-sections"]):
        shell.output("a.bc", *flags)
        program = toolchain.link([shell.work / "a.o"], target, shell.work / "a")
        run([*target.runner, program])
    expect_match(run(["readelf", "-SW", shell.work / "a.o"]), r"(?s)\.data\.total.*\.text\.count")


def the_output_is_the_same_for_any_thread_count(shell: Shell) -> None:
    lua = str(PROGRAMS["lua"].bitcode(shell.floe.target))
    for filetype in ("-filetype=obj", "-filetype=asm"):
        alone = shell.object(filetype, "--threads=1", name=lua)
        for threads in (0, 2, 3, 16):
            expect(shell.object(filetype, f"--threads={threads}", name=lua), alone,
                   f"{threads} threads")
    expect(shell.report("--print-after=all", "--threads=2"),
           shell.report("--print-after=all", "--threads=1"), "dumps")


def the_error_names_the_first_faulty_function(shell: Shell) -> None:
    # The larger functions start first.
    shell.add_module("bad.bc", GOOD + _unsupported(r"fir\0Ast")
                     + "".join(_unsupported(f"later{i}", 50) for i in range(20)))
    for threads in (1, 2, 8):
        shell.fails(r"bad\.bc: in function 'fir\\nst': .*llvm\.hexagon\.Y2\.dczeroa",
                    "bad.bc", f"--threads={threads}")


def bad_input_gets_one_line(shell: Shell) -> None:
    shell.write("a.ll", GOOD)
    shell.fails("a.ll: .*llvm-as", "a.ll")
    shell.fails(r"no\\nfile: cannot open: No such file", "no\nfile")
    shell.fails("cannot read: Is a directory", ".")
    shell.fails("<stdin>: ", "-")
    shell.fails("<stdin>: ", "-", input=shell.bitcode[:len(shell.bitcode) // 2])
    shell.fails("unknown option '-frobnicate'", "a.bc", "-frobnicate")
    shell.fails("no-such-cpu", "a.bc", "-mcpu=no-such-cpu")
    shell.fails("unsupported target 'mips-linux-gnu'", "a.bc", "-mtriple=mips-linux-gnu")
    expect(shell.files(), ["a.bc", "a.ll"], "files")


def paths_may_have_spaces_and_accents(shell: Shell) -> None:
    (shell.work / "mes dossiers").mkdir()
    shell.add_module("mes dossiers/été 1.bc", GOOD)
    shell.output("mes dossiers/été 1.bc")
    expect(shell.read("mes dossiers/été 1.o"), shell.object(), "the object")
    shell.fails("^floe: über all.bc: cannot open", "über all.bc")


def a_module_needs_no_triple_and_no_functions(shell: Shell) -> None:
    for text, symbols in (("", ""), ("@v = global i8 1", "v"), (GOOD, "count main total")):
        run([toolchain.LLVM_AS, "-o", shell.work / "b.bc", shell.write("b.ll", text)])
        shell.output("b.bc")
        expect_match(run(["readelf", "-h", shell.work / "b.o"]), "X86-64")
        expect(run(["nm", "-j", shell.work / "b.o"]).split(), symbols.split(), "symbols")


def another_targets_bitcode_names_the_way_out(shell: Shell) -> None:
    source = shell.write("b.c", "int v = 3; int f(int x) { return x + v; }")
    for triple in ("aarch64-linux-gnu", "i386-linux-gnu", "powerpc64-linux-gnu", "wasm32", "avr",
                   "amdgcn", "x86_64-apple-macos", "x86_64-windows-msvc"):
        run([toolchain.CLANG, f"--target={triple}", "-nogpulib", "-c", "-emit-llvm", source,
             "-o", shell.work / "b.bc"])
        shell.fails("unsupported .*x86-64 (and|or) ARM32", "b.bc")
    shell.fails("b.c: .*compile source code with 'clang -c -emit-llvm'", "b.c")


def a_failure_leaves_the_old_output(shell: Shell) -> None:
    shell.add_module("function.bc", _unsupported("f"))
    shell.add_module("huge.bc", "@a = constant [3000000000 x i8] zeroinitializer")
    (shell.work / "out").write_bytes(OLD_CONTENTS)
    before = shell.files()
    shell.fails("function.bc: in function 'f'", "function.bc", "-o", "out")
    shell.fails("huge.bc: .*(too large|limit)", "huge.bc", "-o", "out")
    # The limit fails a write half way, as a full disk does.
    shell.fails("out: cannot write", "a.bc", "-o", "out",
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    shell.fails("/dev/full: cannot write: No space left", "a.bc", "-o", "/dev/full")
    shell.fails("missing/out: cannot create", "a.bc", "-o", "missing/out")
    expect(shell.read("out"), OLD_CONTENTS, "the old output")
    expect(shell.files(), before, "files")


def links_are_followed_and_kept(shell: Shell) -> None:
    (shell.work / "folder").mkdir()
    (shell.work / "folder/inner").symlink_to("../real")
    (shell.work / "link").symlink_to("folder/inner")
    for flag in ("-filetype=asm", "-filetype=obj"):  # At first the link dangles.
        shell.output("a.bc", "-o", "link", flag, umask=0o027)
        expect(shell.read("real"), shell.object(flag), "the link's target")
    expect((shell.work / "link").is_symlink(), True, "the link survives")
    expect((shell.work / "real").stat().st_mode & 0o777, 0o640, "permissions")
    (shell.work / "loop").symlink_to("loop")
    shell.fails("loop: cannot open", "a.bc", "-o", "loop")


def pipes_and_open_files_are_written_in_place(shell: Shell) -> None:
    wanted = shell.object()
    os.mkfifo(shell.work / "fifo")
    with open(os.open(shell.work / "fifo", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        shell.output("a.bc", "-o", "fifo")
        expect(reader.read(), wanted, "the named pipe")
    with open(shell.work / "redirected", "w+b") as file:
        shell.output("a.bc", "-o", "/dev/fd/1", stdout=file)
        expect(file.read(), wanted, "the open file")
    read_end, write_end = os.pipe()
    os.close(read_end)
    shell.fails("<stdout>: cannot write: Broken pipe", "a.bc", "-o", "-", stdout=write_end)
    os.close(write_end)


def _timed_passes(shell: Shell) -> list[str]:
    header, *lines, last = shell.report("--time-passes").splitlines()
    expect_match(header, "ms")
    total = sum(float(line.split()[1]) for line in lines)
    expect(last.split()[0], "total", "the last line")
    expect(abs(float(last.split()[1]) - total) < 0.02, True, "the total is the sum")
    return [line.split()[0] for line in lines]


def passes_can_be_printed_and_timed(shell: Shell) -> None:
    printed = re.findall(r"(?m)^; 'count' after (.*)$", shell.report("--print-after=all"))
    expect(["read-module", *printed, "write"], _timed_passes(shell), "passes")

    if shell.floe.level != 0:
        expect_match(shell.report("--print-after=fold"), r"\bstore\b", matches=False)
        expect_match(shell.report("--print-after=fold", "--disable-pass=promote-allocas"), "store")


def the_optimizers_passes_are_printed_and_timed_too(shell: Shell) -> None:
    is_on = shell.floe.level != 0
    expect("simplify" in _timed_passes(shell), is_on, "whether simplify is timed")
    expect_match(shell.report("--print-after=simplify"), "'count' after simplify", is_on)


def each_optional_pass_can_be_disabled(shell: Shell) -> None:
    for name in re.findall(r"([a-z-]+)\*", shell.output("--help").decode()):
        shell.output("a.bc", "--verify", f"--disable-pass={name}")
        target = shell.floe.target
        run([*target.runner, toolchain.link([shell.work / "a.o"], target, shell.work / "a")])
    shell.fails("select is required", "a.bc", "--disable-pass=select")


def each_block_order_has_its_own_layout(shell: Shell) -> None:
    shell.add_module("b.bc", WEIGHTED)
    for order, calls in (("dominator", "head rare leave latch done"),
                         ("structured", "head rare latch leave done"),
                         ("frequency", "head latch done rare leave")):
        text = shell.text(f"--block-order={order}", name="b.bc")
        expect(re.findall(r"(?m)^\t(?:call|bl)\s+(\w+)", text), calls.split(), order)
    shell.fails("choose from dominator, structured, frequency", "a.bc", "--block-order=random")


def a_function_is_drawn_whatever_its_name(shell: Shell) -> None:
    packages.require("graphviz")
    shell.add_module("b.bc", WEIGHTED.replace("@walk", r'@"../a\22<b>"'))
    expect(shell.object('--dot-cfg=../a"<b>', name="b.bc"), shell.object(name="b.bc"), "the code")
    expect(shell.files(), ["___a__b_.cfg.dot", "a.bc", "b.bc"], "files")
    picture = run(["dot", "-Tsvg", shell.work / "___a__b_.cfg.dot"])
    for text in (r">\.\./a&quot;&lt;b&gt;<", ">loop<", r"\[@latch\]"):
        expect_match(picture, text)
    shell.fails("can't draw 'head': the module defines no such function", "b.bc", "--dot-cfg=head")
    shell.add_module("b.bc", "define internal void @unused() {\nret void\n}")
    shell.fails("can't draw 'unused': it was inlined or is unused", "b.bc", "-O2",
                "--dot-cfg=unused")
    (shell.work / "main.cfg.dot").mkdir()
    shell.fails("main.cfg.dot: ", "a.bc", "--dot-cfg=main")


def variables_whose_lives_are_apart_share_the_frame(shell: Shell) -> None:
    lives = "".join(f"""call void @llvm.lifetime.start.p0(i64 1000, ptr %{name})
                        call void %use(ptr %{name})
                        call void @llvm.lifetime.end.p0(i64 1000, ptr %{name})
                     """ for name in "ab")
    shell.add_module("b.bc", f"""define void @f(ptr %use) {{
                                   %a = alloca [1000 x i8]
                                   %b = alloca [1000 x i8]
                                   {lives} ret void }}""")
    flags = ("b.bc", "-O2", "--limit=frame-bytes=1500")
    shell.output(*flags)
    shell.fails("limit of 1500", *flags, "--disable-pass=share-slots")


def text_does_not_repeat_a_long_name_at_each_use(shell: Shell) -> None:
    name = "n" * 1000
    calls = f"call void @{name}()\n" * 50
    shell.add_module("b.bc", f"declare void @{name}()\ndefine void @f() {{\n{calls}ret void }}")
    expect(shell.text(name="b.bc").count(name), 2, "mentions of the name")


def lists_processors_that_it_then_accepts(shell: Shell) -> None:
    expect_match(shell.output("-mcpu=help").decode(), r"(?s)znver3.*cortex-r52.*schedule-after")
    listing = shell.output("-mcpu=help", f"-mtriple={shell.floe.target.triple}").decode()
    processors = re.findall(r"(?m)processors:\n((?:  .*\n)+)", listing)
    expect(len(processors), 1, "lists of processors for one triple")
    for name in processors[0].split()[::9]:
        shell.object(f"-mcpu={name}")
    shell.fails("random:SEED", "a.bc", "--scheduler=random:x")


def prints_its_version(shell: Shell) -> None:
    expect_match(shell.output("--version").decode(), r"\Afloe \d+\.\d+\.\d+\n\Z")


def _expect_size(size: int, limit: int) -> None:
    if size > limit:
        raise Failure(f"stripped, it has {size:,} bytes, and may have {limit:,}")


def the_readmes_program_is_small(shell: Shell) -> None:
    if (size := sizes.of_readme_program(shell.floe.path, shell.work)) is None:
        raise CannotRun("--floe names no library")
    _expect_size(size, sizes.PROGRAM_LIMIT)


def is_small_and_needs_only_system_libraries(shell: Shell) -> None:
    _expect_size(sizes.stripped(shell.floe.path, shell.work), sizes.COMMAND_LIMIT)
    needed = re.findall(r"NEEDED.*\[(?:lib)?([^.]+)", run(["readelf", "-d", shell.floe.path]))
    expect({name for name in needed if not name.startswith("ld-")} - {"c", "m", "gcc_s", "stdc++"},
           set(), "other libraries")


def the_command_line_overrides_a_functions_processor(shell: Shell) -> None:
    attributes = '"target-cpu"="nehalem" "target-features"="+popcnt"'
    shell.add_module("b.bc", GOOD.replace("(i32 %x)", f"(i32 %x) {attributes}"))
    for name, flags, uses_popcnt in (
            ("a.bc", "", False), ("a.bc", "-mcpu=nehalem", True),
            ("a.bc", "-mattr=+popcnt", True), ("b.bc", "", True),
            ("b.bc", "-mattr=+sse3", True), ("b.bc", "-mattr=-popcnt", False),
            ("b.bc", "-mcpu=x86-64", False)):
        expect_match(shell.text(*flags.split(), name=name), "popcnt", uses_popcnt)


CHECKS = (
    names_its_output_as_llc_does,
    a_name_that_ends_in_s_implies_text,
    each_choice_of_sections_and_relocation_runs,
    the_output_is_the_same_for_any_thread_count,
    the_error_names_the_first_faulty_function,
    bad_input_gets_one_line,
    paths_may_have_spaces_and_accents,
    a_module_needs_no_triple_and_no_functions,
    another_targets_bitcode_names_the_way_out,
    a_failure_leaves_the_old_output,
    links_are_followed_and_kept,
    pipes_and_open_files_are_written_in_place,
    the_optimizers_passes_are_printed_and_timed_too,
    each_optional_pass_can_be_disabled,
    a_function_is_drawn_whatever_its_name,
    variables_whose_lives_are_apart_share_the_frame,
    text_does_not_repeat_a_long_name_at_each_use,
    lists_processors_that_it_then_accepts,
    prints_its_version,
    is_small_and_needs_only_system_libraries,
)


def shell_test(check: Callable[[Shell], None]) -> Test:
    return Test(check.__name__.replace("_", "-"), lambda floe, work: check(Shell(floe, work)))


def tests(target: Target) -> Iterator[Test]:
    yield from map(shell_test, CHECKS)
    yield from for_back_end(map(shell_test, (passes_can_be_printed_and_timed,
                                             each_block_order_has_its_own_layout)))
    if target == X86_64:
        yield shell_test(the_command_line_overrides_a_functions_processor)
        yield shell_test(the_readmes_program_is_small)
