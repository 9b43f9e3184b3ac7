"""The machines that Floe's code is tested on."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    name: str
    triple: str
    pointer_bits: int
    # The prefix of the target's gcc, as and objcopy.
    tool_prefix: str
    # The size of the programs' workloads. 100 takes a second or less on real hardware.
    scale: int
    # The command that runs the target's executables, where the host can't.
    runner: tuple[str, ...] = ()
    # Flags for clang, and for llc and Floe, besides the triple.
    clang_flags: tuple[str, ...] = ()
    codegen_flags: tuple[str, ...] = ()
    packages: tuple[str, ...] = ()

    def tool(self, name: str) -> str:
        return self.tool_prefix + name


X86_64 = Target("x86_64", "x86_64-pc-linux-gnu", pointer_bits=64, tool_prefix="x86_64-linux-gnu-",
                scale=100)

TARGETS = {target.name: target for target in [X86_64]}
