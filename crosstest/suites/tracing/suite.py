"""Each case is one of the `requests` suite's kind, which also runs in the JIT. The other tests give
Floe's code to gprof, and to compiler-rt's runtimes."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from crosstest.runner.suite import CannotRun, Test, Translate, directly, through_assembler
from crosstest.suites.command import Shell, expect, expect_match, shell_test
from crosstest.suites.in_process import remove_jitdumps
from crosstest.suites.requests import suite as requests
from devkit.compilers import toolchain
from devkit.compilers.targets import Target
from devkit.compilers.toolchain import TIMEOUT_SECONDS, Floe
from devkit.system import packages
from devkit.system.process import attempt, run

_FOLDER = Path(__file__).parent
_FORMS = {"obj": directly, "asm": through_assembler}
_CALLS = {"leaf": 9, "shared": 11, "jumps": 3, "other": 1, "catches": 1}


def _run_case(source: Path, mode: Sequence[str], floe: Floe, work: Path) -> None:
    flags = " ".join(re.findall(r"(?m)^// Flags: (.*)", source.read_text())).split()
    bitcode = requests.bitcode_of(source, floe.target, flags)
    run(floe.run_command(*mode, bitcode), cwd=work, timeout=TIMEOUT_SECONDS)


def _traced_objects(clang: str, flags: str, translate: Translate, floe: Floe,
                    work: Path) -> list[Path]:
    objects = []
    for name, half in ("main", "-UOTHER"), ("other", "-DOTHER"):
        (work / name).mkdir()
        bitcode = toolchain.compile_c(_FOLDER / "traced.cc", floe.target,
                                      ["-O2", *flags.split(), half], clang)
        objects.append(translate(floe, bitcode, work / name))
    return objects


def _gprof_counts_the_calls(flags: str, translate: Translate, floe: Floe, work: Path) -> None:
    objects = _traced_objects(toolchain.CLANG, flags, translate, floe, work)
    program = toolchain.link(objects, floe.target, work / "traced", flags=["-pg"])
    run([*floe.target.runner, program], cwd=work, timeout=TIMEOUT_SECONDS)
    profile = run([floe.target.tool("gprof"), "--brief", "--flat-profile", program], cwd=work)
    rows = re.findall(r"(?m)^(?: +[\d.]+){3} +(\d+)(?: +[\d.]+){2} +(\w+)$", profile)
    expect({name: int(calls) for calls, name in rows if name != "main"}, _CALLS, "the calls")


def _xray_logs_the_calls(version: int, linker: str, translate: Translate, floe: Floe,
                         work: Path) -> None:
    clang = f"clang-{version}"
    packages.require(clang, f"libclang-rt-{version}-dev", f"llvm-{version}", "lld")
    floe = replace(floe, flags=(*floe.flags, "-function-sections"))
    objects = _traced_objects(clang, "-fxray-instrument -fxray-instruction-threshold=1 "
                              "-fcf-protection", translate, floe, work)
    run([f"clang++-{version}", "-fxray-instrument", f"-fuse-ld={linker}", "-no-pie",
         "-Wl,--gc-sections", *objects, "-o", "traced"], cwd=work)
    run(["env", "XRAY_OPTIONS=patch_premain=true xray_mode=xray-basic",
         "XRAY_BASIC_OPTIONS=func_duration_threshold_us=0", "./traced"], cwd=work,
        timeout=TIMEOUT_SECONDS)
    log = run([f"llvm-xray-{version}", "convert", "--symbolize", "--output-format=yaml",
               "--instr_map=traced", *work.glob("xray-log.*")], cwd=work)
    events = re.findall(r"function: '?(\w+).*kind: function-([-\w]+)", log)
    expected = Counter({(name, "enter"): count for name, count in {**_CALLS, "main": 1}.items()})
    expected += Counter({(name, "tail-exit" if name == "jumps" else "exit"): count
                         for (name, _), count in expected.items()})
    expect(Counter(events), expected, "the events")
    if linker == "lld":
        expect_match(run(["nm", "traced"], cwd=work), r"\bunused\b", matches=False)


def _ubsan_names_the_function(version: int, translate: Translate, floe: Floe, work: Path) -> None:
    packages.require(f"clang-{version}", f"libclang-rt-{version}-dev", f"llvm-{version}")
    (work / "a.cc").write_text("""extern "C" int callee(long) { return 0; }
        int (*volatile pointer)(long) = callee;
        int main() { return pointer(0) + reinterpret_cast<int (*)(char)>(pointer)(0); }""")
    clang = [f"clang++-{version}", "-fsanitize=undefined"]
    run([*clang, "-O1", "-emit-llvm", "-c", "a.cc"], cwd=work)
    run([*clang, translate(floe, work / "a.bc", work), "-o", "a"], cwd=work)
    reports = re.findall("runtime error: (.*)", attempt(["./a"], cwd=work).stderr)
    expect(reports, ["call to function callee through pointer to incorrect function type "
                     "'int (*)(char)'"], "the reports")


def _perf_annotates_jit_code(mode: Sequence[str], floe: Floe, work: Path) -> None:
    packages.require("linux-perf")
    record = ["perf", "record", "-k", "mono", "-e", "cpu-clock:u", "--no-buildid-cache",
              "-o", "perf.data", "--"]
    if attempt([*record, "true"], cwd=work).returncode != 0:
        raise CannotRun("perf may not record here")
    (work / "a.c").write_text("""int printf(const char*, ...), getpid(void);
        __attribute__((noinline)) unsigned hot(volatile unsigned x) {
          for (int i = 0; i < 30000000; ++i) x = x / 3 + i;
          return x;
        }
        int main(void) { printf("%d", getpid()); return hot(1) == 0; }""")
    run([toolchain.CLANG, "-O1", "-g", "-emit-llvm", "-c", "a.c"], cwd=work)
    process = run([*record, *floe.run_command("--perf", *mode, "a.bc")], cwd=work)
    try:
        perf = ["perf", "--buildid-dir", str(work / "ids")]
        run([*perf, "inject", "--jit", "-i", "perf.data", "-o", "jit.data"], cwd=work)
        lines = run([*perf, "report", "-i", "jit.data", "--stdio", "-q", "-s", "sym,srcline",
                     "--symbols=hot"], cwd=work)
        listing = run([*perf, "annotate", "-i", "jit.data", "--stdio", "-s", "hot"], cwd=work)
    finally:
        remove_jitdumps(process)
        Path(f"/tmp/perf-{process}.map").unlink()
    expect_match(lines, r"\A(#.*\n)* *[\d.]+% .*a\.c:3\b")
    expect_match(listing, r"(?s)x = x / 3 \+ i;.*\bi?mul")


def a_trap_is_printed_with_its_backtrace_as_text(shell: Shell) -> None:
    shell.write("b.c", """#line 1 "/a\\033b.c"
        volatile int zero;
        __attribute__((noinline)) int inner(void) __asm__("in\\nner");
        int inner(void) { return 1 / zero + 8 / zero; }
        int main(void) { return inner() + 1; }""")
    run([toolchain.CLANG, "-g", "-emit-llvm", "-c", "b.c"], cwd=shell.work)
    errors = attempt(shell.floe.run_command("--sandbox", "b.bc"), cwd=shell.work).stderr
    expect(errors.splitlines(), [r"floe: trap: division in in\nner",
                                 r"  in in\nner at /a\x1bb.c:3:36",
                                 r"  in main at /a\x1bb.c:4:33"], "the message")


def _function(attributes: str) -> str:
    return f"@x = global i32 0\ndefine i32 @main() {attributes} {{\nret i32 0\n}}"


def what_cannot_be_honoured_is_refused(shell: Shell) -> None:
    is_arm = shell.floe.target.architecture == "arm32"
    for attributes, naming in (
            ('"instrument-function-entry-inlined"="other"', "instrumentation function other"),
            ('"instrument-function-exit"="__fentry__"', "instrumentation function"),
            ('"fentry-call"="true"' if is_arm else
             '"instrument-function-entry-inlined"="llvm.arm.gnu.eabi.mcount"',
             "instrumentation function"),
            ('"patchable-function-entry"="65536"', "no-ops"),
            ('"xray-instruction-threshold"="many"', "number in an attribute"),
            ("prefix [100000000 x i8] zeroinitializer", "limit"),
            ("prefix i8 1" if is_arm else "prefix i16 ptrtoint (ptr @x to i16)",
             "data .*of main"),
            ("!func_sanitize !{i32 1, i32 2}", "func_sanitize")):
        shell.add_module("b.bc", _function(attributes))
        shell.fails(naming, "b.bc")


def the_sandbox_refuses_instrumentation_by_name(shell: Shell) -> None:
    for attributes, naming in (
            ('"instrument-function-entry"="__cyg_profile_func_enter"', "-finstrument-functions"),
            ('"instrument-function-entry-inlined"="mcount"', "-pg"),
            ('"fentry-call"="true"', "-mfentry"),
            ('"patchable-function-entry"="1"', "-fpatchable-function-entry"),
            ('"xray-instruction-threshold"="200"', "-fxray-instrument"),
            ("prologue i8 195", "prologue data"),
            ("!func_sanitize !{i32 -1056584962, i32 2}", "-fsanitize=function")):
        shell.add_module("b.bc", _function(attributes))
        result = attempt(shell.floe.run_command("--sandbox", "b.bc"), cwd=shell.work)
        expect(result.returncode, 1, "the exit status")
        expect_match(result.stderr, rf"unsupported.*{naming}.* \('main'\)")


def a_hook_is_found_in_another_module_or_named_as_missing(shell: Shell) -> None:
    shell.add_module("b.bc", _function('"instrument-function-entry-inlined"="__mcount"'))
    shell.add_module("c.bc", "declare void @_exit(i32)\n"
                     "define void @__mcount() {\ncall void @_exit(i32 7)\nunreachable\n}")
    for mode in (), ("--lazy",):
        missing, found = (attempt(shell.floe.run_command(*mode, *more, "b.bc"), cwd=shell.work)
                          for more in ((), ("--link=c.bc",)))
        expect_match(missing.stderr, "unresolved symbol '__mcount'")
        expect(found.returncode, 7, "the exit status")


def only_the_optimiser_decides_which_calls_are_traced(shell: Shell) -> None:
    def has_call(attributes: str) -> bool:
        shell.add_module("b.bc", f"define internal i32 @f() {attributes} {{\nret i32 1\n}}\n"
                         "define i32 @g() {\n%x = call i32 @f()\nret i32 %x\n}")
        return re.search(r"\t(call|jmp|bl?) f\b", shell.text("-O3", name="b.bc")) is not None

    expect([has_call(attributes) for attributes in (
        '"instrument-function-entry-inlined"="mcount"', '"xray-instruction-threshold"="1"',
        '"function-instrument"="xray-always"')], [False, False, True], "the calls that are left")


def tests(target: Target) -> Iterator[Test]:
    is_x86 = target.architecture == "x86_64"
    for source in requests.cases_in(_FOLDER / "cases", target):
        for form, translate in _FORMS.items():
            yield Test(f"{source.name}/{form}", partial(requests.check_case, source, translate),
                       levels=(0, 1, 3))
        if "#ifdef PEER" not in source.read_text():
            yield Test(f"{source.name}/eager", partial(_run_case, source, ()))
            yield Test(f"{source.name}/lazy", partial(_run_case, source, ("--lazy",)))
    for form, translate in _FORMS.items():
        for flags in ("-pg", "-pg -mfentry") if is_x86 else ("-pg -meabi gnu",):
            yield Test(f"gprof/{flags.replace(' ', ',')}/{form}",
                       partial(_gprof_counts_the_calls, flags, translate), levels=(2,))
        for version, linker in ((19, "lld"), (19, "bfd"), (14, "lld")) if is_x86 else ():
            yield Test(f"xray/{version}/{linker}/{form}",
                       partial(_xray_logs_the_calls, version, linker, translate), levels=(2,))
        for version in (14, 19) if is_x86 else ():
            yield Test(f"ubsan/{version}/{form}",
                       partial(_ubsan_names_the_function, version, translate), levels=(2,))
    checks = [what_cannot_be_honoured_is_refused, only_the_optimiser_decides_which_calls_are_traced]
    if is_x86:
        yield Test("perf/eager", partial(_perf_annotates_jit_code, ()), levels=(2,))
        yield Test("perf/lazy", partial(_perf_annotates_jit_code, ("--lazy",)), levels=(0,))
        checks += [a_trap_is_printed_with_its_backtrace_as_text,
                   the_sandbox_refuses_instrumentation_by_name,
                   a_hook_is_found_in_another_module_or_named_as_missing]
    yield from map(shell_test, checks)
