"""The machines that Floe's code is tested on."""

from dataclasses import dataclass, replace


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
    has_vector_registers: bool = True
    # Values of -mattr that change how vectors are compiled.
    vector_features: tuple[str, ...] = ()

    @property
    def architecture(self) -> str:
        return self.name.partition("-")[0]

    def tool(self, name: str) -> str:
        return self.tool_prefix + name


X86_64 = Target("x86_64", "x86_64-pc-linux-gnu", pointer_bits=64, tool_prefix="x86_64-linux-gnu-",
                scale=100, vector_features=("+ssse3", "+sse4.2"))

# What clang assumes of ARMv7-A: VFPv3-D16, no NEON and no division.
ARM32 = Target("arm32", "armv7-unknown-linux-gnueabihf", pointer_bits=32,
               tool_prefix="arm-linux-gnueabihf-", scale=10,
               runner=("qemu-arm", "-L", "/usr/arm-linux-gnueabihf"),
               codegen_flags=("-mattr=-neon,-d32",),
               packages=("g++-arm-linux-gnueabihf", "libc6-dev-armhf-cross", "qemu-user"),
               has_vector_registers=False)

# Every optional feature that Floe uses: NEON, 32 double registers, VFPv4 and division.
ARM32_NEON = replace(ARM32, name="arm32-neon", clang_flags=("-mcpu=cortex-a15",),
                     codegen_flags=("-mcpu=cortex-a15", "-mattr=+neon"), has_vector_registers=True)

TARGETS = {target.name: target for target in [X86_64, ARM32, ARM32_NEON]}
