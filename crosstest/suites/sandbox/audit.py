"""Audits the bytes that a guest runs, with a decoder and rules that share nothing with Floe."""

from pathlib import Path

from crosstest.suites.sandbox.audit_arm32 import ArmAuditor
from crosstest.suites.sandbox.audit_x86_64 import X86Auditor
from crosstest.suites.sandbox.listing import Auditor, Code, Rejected
from devkit.compilers import toolchain
from devkit.compilers.toolchain import Floe
from devkit.programs import guests
from devkit.programs.catalog import Program
from devkit.system.process import Failure, run

_AUDITORS: dict[str, type[Auditor]] = {"x86_64": X86Auditor, "arm32": ArmAuditor}


def audited(bitcode: Path, floe: Floe, work: Path) -> Auditor:
    run(floe.run_command("--sandbox", f"--dump-code={work / 'code'}", bitcode))
    auditor = _AUDITORS[floe.target.architecture](Code.read(work / "code"), work)
    for function in auditor.code.functions:
        auditor.audit_function(function)
    return auditor


def check_program(program: Program, floe: Floe, work: Path) -> None:
    audited(guests.bitcode(program, floe.target), floe, work)


def check_removed_guards(floe: Floe, work: Path) -> None:
    """The audit must notice the loss of each kind of guard."""
    source = Path(__file__).with_name("guarded.c")
    sound = audited(toolchain.compile_c(source, floe.target, ["-O2"]), floe, work)
    removals = {guard: (function, address, contents)
                for function in sound.code.functions
                if sound.code.functions[function] == "'main'"
                for instruction in sound.audit_function(function)
                for guard, address, contents in sound.removals(instruction)}
    for guard in sound.guards:
        if guard not in removals:
            raise Failure(f"{source.name} has no {guard} guard to remove")
        function, address, contents = removals[guard]
        try:
            type(sound)(sound.code.patched(address, contents), work).audit_function(function)
        except Rejected:
            continue
        raise Failure(f"the audit passes code without its {guard} guard")
