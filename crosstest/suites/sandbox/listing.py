"""A guest's final machine code, as llvm-objdump reads it, and the walk that audits it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from devkit.system.process import Failure, run

_LINE = re.compile(r"(?m)^ *([0-9a-f]+): ([0-9a-f ]+?) *\t(?:addr32\s+)?([^\t\n]+)\t?([^\n]*)")
# What the disassembler adds of its own.
_REMARK = re.compile(r"\s*(<|# |@ ).*")

# From src/machine/confinement.h.
MAX_UNPROBED_BYTES = 1024
MAX_FRAME_BYTES = 1 << 20
MAX_PROBE_BYTES = MAX_FRAME_BYTES + (70 << 10)

_LONGEST_GUARD = 28


class Rejected(Failure):
    """The code could leave the sandbox."""


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise Rejected(complaint)


class Instruction(NamedTuple):
    address: int
    size: int
    mnemonic: str
    operands: str

    @property
    def end(self) -> int:
        return self.address + self.size

    @property
    def text(self) -> str:
        return f"{self.mnemonic} {self.operands}".rstrip()


@dataclass(frozen=True)
class Code:
    """The functions and their constants. Addresses count from the first of them."""
    image: bytes
    functions: dict[range, str]

    @staticmethod
    def read(dump: Path) -> "Code":
        """Reads what --dump-code writes."""
        rows = sorted((int(address, 16), bytes.fromhex(text), name) for address, text, name
                      in (line.split(" ", 2) for line in dump.read_text().splitlines()))
        image, functions = bytearray(), {}
        for address, contents, name in rows:
            start = address - rows[0][0]
            image += bytes(start - len(image)) + contents
            if name != "constants":
                functions[range(start, len(image))] = name
        return Code(bytes(image), functions)

    def word(self, address: int) -> int:
        require(0 <= address <= len(self.image) - 4, "a table lies outside the code")
        return int.from_bytes(self.image[address:address + 4], "little", signed=True)

    def patched(self, address: int, contents: bytes) -> "Code":
        image = self.image[:address] + contents + self.image[address + len(contents):]
        return replace(self, image=image)


@dataclass(frozen=True)
class Frame:
    """What is known of the native stack before an instruction. Places count from the entry."""
    depth: int = 0
    is_probed: bool = False
    # The place of the return address, once it is on the stack.
    return_place: int | None = None
    # Whether the link register holds it, where there is one.
    has_link: bool = True

    def moved(self, distance: int) -> "Frame":
        depth = self.depth + distance
        require(0 <= depth <= (MAX_FRAME_BYTES if self.is_probed else MAX_UNPROBED_BYTES),
                "the stack pointer leaves the frame that was probed")
        return replace(self, depth=depth)

    def check_access(self, offset: int, size: int, word: int, red_zone: int = 0) -> None:
        place = offset - self.depth
        require(offset >= -red_zone and place < MAX_FRAME_BYTES, "an access leaves the frame")
        require(self.return_place is None or not -size < place - self.return_place < word,
                "an access reaches the return address")


Successors = Iterator[tuple[int, Frame]]
# The kind of a guard, and the address and the bytes that take it out.
Removal = tuple[str, int, bytes]


class Auditor(ABC):
    """Follows every path from each function's start, so it takes nobody's word for what is code.

    A guard and what it guards are passed in one step. A branch into their middle thus finds the
    transfer bare, and is rejected.
    """

    elf_format: str
    disassembler_flags: Sequence[str]
    trap: str
    nop: bytes
    guards: Sequence[str]
    entry: Frame

    def __init__(self, code: Code, work: Path) -> None:
        self.code = code
        self.starts = {function.start for function in code.functions}
        self.extent = range(min(self.starts), max(function.stop for function in code.functions))
        self.instructions = self._disassemble(work)
        self.function = range(0)

    def _disassemble(self, work: Path) -> dict[int, Instruction]:
        # Decoding starts afresh at each symbol.
        (work / "symbols").write_text("".join(f"--add-symbol=f{start}=.text:{start},function\n"
                                              for start in self.starts))
        (work / "image").write_bytes(self.code.image)
        run(["llvm-objcopy-19", "-Ibinary", f"-O{self.elf_format}", "--strip-all",
             "--rename-section=.data=.text,alloc,code", "image", "bare.o"], cwd=work)
        run(["llvm-objcopy-19", "@symbols", "bare.o", "image.o"], cwd=work)
        text = run(["llvm-objdump-19", "-dz", "--no-print-imm-hex", *self.disassembler_flags,
                    work / "image.o"])
        decoded = (Instruction(int(address, 16), len(raw.replace(" ", "")) // 2, mnemonic,
                               _REMARK.sub("", operands).replace("\t", " "))
                   for address, raw, mnemonic, operands in _LINE.findall(text))
        return {instruction.address: instruction for instruction in decoded}

    def at(self, address: int) -> Instruction:
        require(address in self.function and address in self.instructions,
                f"control reaches {address:#x}, which is no instruction of this function")
        return self.instructions[address]

    def following(self, instruction: Instruction) -> Instruction | None:
        return self.instructions.get(instruction.end)

    def run_from(self, first: Instruction) -> tuple[list[Instruction], str]:
        """The next instructions in line, and their text with "; " after each."""
        run = [first]
        while len(run) < _LONGEST_GUARD and (after := self.following(run[-1])):
            run.append(after)
        return run, "".join(f"{member.text}; " for member in run)

    def erased(self, guard: str, victim: Instruction) -> Removal:
        return guard, victim.address, self.nop * (victim.size // len(self.nop))

    def require_trap(self, address: int) -> None:
        require(self.at(address).mnemonic == self.trap, "a failed check does not trap")

    def require_callable(self, target: int) -> None:
        """What lies outside the guest's code is the runtime's gate, or a routine of libgcc."""
        require(target in self.starts or target not in self.extent,
                "control enters the middle of another function")

    def branch(self, target: int, frame: Frame) -> Successors:
        if target in self.function and (target != self.function.start or frame == self.entry):
            yield target, frame
        else:
            self.require_callable(target)
            self.require_unwound(frame)

    def call(self, target: int | None, frame: Frame) -> None:
        if target is not None:
            self.require_callable(target)
        require(frame.is_probed, "a call comes before the stack is probed")

    def require_unwound(self, frame: Frame) -> None:
        require(frame.depth == 0 and frame.has_link, "control leaves with a wrong return address")

    @abstractmethod
    def step(self, instruction: Instruction, frame: Frame) -> Successors:
        """Checks one instruction, or the guard that starts with it, and says what may run next."""

    @abstractmethod
    def removals(self, instruction: Instruction) -> Iterator[Removal]:
        """The ways to take out a guard that starts with this instruction."""

    def audit_function(self, function: range) -> list[Instruction]:
        """Returns the instructions at which steps began."""
        self.function = function
        seen: dict[int, Frame] = {}
        pending = [(function.start, self.entry)]
        while pending:
            address, frame = pending.pop()
            instruction = self.at(address)
            if instruction.mnemonic == self.trap:
                continue
            try:
                if (before := seen.get(address)) is not None:
                    require(before.depth == frame.depth, "paths meet with different stacks")
                    frame = replace(frame, has_link=frame.has_link and before.has_link)
                if frame != before:
                    seen[address] = frame
                    pending += self.step(instruction, frame)
            except Rejected as complaint:
                raise Rejected(f"{complaint}: {self.code.functions[function]} at "
                               f"+{address - function.start:#x}: {instruction.text}") from None
        return [self.instructions[address] for address in sorted(seen)]
