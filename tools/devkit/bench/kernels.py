"""Counts the cycles that llvm-mca's Cortex-R52 takes over the numeric kernels.

Each build runs under qemu, which lists the instructions that every kernel executes. llvm-mca takes
that list as one straight run, so prologues, remainders and branches all count as often as they run.
"""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from devkit.compilers import toolchain
from devkit.compilers.targets import ARM32_NEON, Target
from devkit.compilers.toolchain import Floe
from devkit.system.paths import ROOT
from devkit.system.process import Failure, run

_FOLDER = ROOT / "crosstest/kernels"
_CPU = "-mcpu=cortex-r52"
TARGET = replace(ARM32_NEON, triple="armv8r-unknown-linux-gnueabihf", clang_flags=(_CPU, "-marm"),
                 codegen_flags=())

_UNSCHEDULED = "--disable-pass=schedule,reschedule"

# llvm-mca's model has no figures for these. Each stands in for an instruction that has the same
# operands and uses the same unit, so that the dependences through it still count.
_STAND_INS = (
    (r"vmov(\w*)\.(f\d+)\s+(\w+), #.*", r"vldr\1 \3, [pc]"),
    (r"vmov\w*\.f32\s+(s\d+), (s\d+)", r"vabs.f32 \1, \2"),
    (r"vmov\w*\.f64\s+(d\d+), (d\d+)", r"vorr \1, \2, \2"),
    (r"vm(?:ov|vn)\.i\d+\s+([dq]\d+), #.*", r"vdup.32 \1, sp"),
    (r"vmov\.32\s+(\w+), (d\d+)\[\d\]", r"vmov \1, r12, \2"),
    (r"vmov\.32\s+(d\d+)\[\d\], (\w+)", r"vmov \1, \2, \2"),
    (r"vmvn\s+(.*)", r"vrev64.8 \1"),
    (r"vsh[lr]\.[isu]\d+\s+(\w+), (\w+), #.*", r"vrev64.8 \1, \2"),
    (r"vsra\.[su]\d+\s+(\w+), (\w+), #.*", r"vaba.s8 \1, \2, \2"),
    (r"vmovl\.[su]\d+\s+(\w+), (\w+)", r"vaddl.s8 \1, \2, \2"),
    (r"v(?:movn|shrn)\.i\d+\s+(\w+), (\w+).*", r"vqmovn.s16 \1, \2"),
    (r"vmul\.[if]\d+\s+(q\d+, q\d+), (d\d+)\[\d\]", r"vqdmulh.s32 \1, \2[0]"),
    (r"vmul\.[if]\d+\s+(q.*)", r"vqdmulh.s32 \1"),
    (r"vmull\.[su]\d+\s+(.*)", r"vqdmull.s16 \1"),
    (r"vml[as]\.[if]\d+\s+(q\d+, q\d+), d(\d+)\[\d\]", r"vfma.f32 \1, {q\2}"),
    (r"vml[as]\.[if]\d+\s+(q.*)", r"vfma.f32 \1"),
    (r"vml[as]l\.[su]\d+\s+(.*)", r"vqdmlal.s16 \1"),
    (r"vld1\.\d+\s+\{(d\d+)\[\], (d\d+)\[\]\}, \[(\w+).*\](!?)", r"vld1.8 {\1, \2}, [\3]\4"),
    (r"v(ld|st)mia\s+(\w+)!, \{(\w+)\}", r"v\1r \3, [\2]; add \2, \2, #4"),
    (r"vpush\s+\{(d\d+).*", r"vstr \1, [sp]"),
    (r"vpop\s+\{(d\d+).*", r"vldr \1, [sp]"),
)


def bitcode(target: Target) -> Path:
    return toolchain.compile_c(_FOLDER / "kernels.c", target, ["-O2"])


def driver(target: Target) -> Path:
    return toolchain.native_object(_FOLDER / "driver.c", target, ["-O1", "-fPIE"])


def _stand_in(instruction: str) -> str:
    for pattern, replacement in _STAND_INS:
        if match := re.fullmatch(pattern, instruction):
            # {qN} is the Q register that holds dN.
            text = re.sub(r"\{q(\d+)\}", lambda d: f"q{int(d[1]) // 2}", match.expand(replacement))
            return text.replace("; ", "\n")
    return instruction


def _instructions(executable: Path, names: list[str]) -> dict[int, tuple[str, str]]:
    """The kernel and the text of the instruction at each address."""
    listing = run(["llvm-objdump-19", "-d", "--no-show-raw-insn", "-" + _CPU,
                   "--disassemble-symbols=" + ",".join(names), executable])
    found, kernel = {}, ""
    for line in listing.splitlines():
        if match := re.fullmatch(r"\w+ <(\w+)>:", line):
            kernel = match[1]
        elif match := re.fullmatch(r" *(\w+):\s+([^@<]*).*", line):
            text = re.sub(r"^(b\w*)\s+0x\w+", r"\1 .", match[2].strip())
            found[int(match[1], 16)] = kernel, text
    return found


def _trace(code: Path, work: Path) -> tuple[str, dict[str, list[str]]]:
    """What the driver prints, and the instructions that each kernel executes."""
    executable, log = work / "kernels", work / "trace"
    run([TARGET.tool("gcc"), "-static", "-Wl,--no-warn-mismatch", driver(TARGET), code,
         "-o", executable])
    names = re.findall(r"(?m) T (\w+)$", run(["llvm-nm-19", code]))
    instructions = _instructions(executable, names)
    output = run([TARGET.runner[0], "-singlestep", "-d", "exec,nochain", "-D", log, "-dfilter",
                  f"{min(instructions):#x}..{max(instructions):#x}", executable])
    traces = defaultdict(list)
    for address in re.findall(r"(?m)^Trace .*\[\w+/(\w+)/", log.read_text()):
        kernel, text = instructions[int(address, 16)]
        traces[kernel].append(text)
    return output, traces


def cycles(trace: list[str], work: Path, skips: bool) -> float:
    """`skips` leaves out what llvm-mca has no figures for, rather than use the stand-ins."""
    source = work / "trace.s"
    source.write_text("\n".join(trace if skips else map(_stand_in, trace)) + "\n")
    report = run(["llvm-mca-19", f"-mtriple={TARGET.triple}", _CPU, "-iterations=1", "-all-views=0",
                  "-summary-view",
                  f"-skip-unsupported-instructions={'lack-sched' if skips else 'none'}", source])
    return float(re.findall(r"Total Cycles: +(\d+)", report)[0])


def trace_builds(floe: Floe, work: Path) -> dict[str, dict[str, list[str]]]:
    """For each kernel, what each build executes. The builds' results must agree."""
    toolchain.prepare(TARGET)
    module = bitcode(TARGET)
    unscheduled = replace(floe, flags=(*floe.flags, _UNSCHEDULED))
    builds = {"llc-O2": toolchain.llc_object(module, TARGET),
              "floe-O2": floe.compile(module, work / "scheduled.o"),
              "unscheduled": unscheduled.compile(module, work / "unscheduled.o")}
    rows: dict[str, dict[str, list[str]]] = defaultdict(dict)
    outputs = set()
    for build, code in builds.items():
        output, traces = _trace(code, work)
        outputs.add(output)
        if len(outputs) > 1:
            raise Failure(f"the kernels give the wrong results as {build}")
        for kernel, trace in traces.items():
            rows[kernel][build] = trace
    return rows
