"""The forms that a guest's ARM32 code may have. docs/sandbox.md describes them."""

import re
from collections.abc import Iterator
from dataclasses import replace

from crosstest.suites.sandbox.listing import (MAX_PROBE_BYTES, Auditor, Frame, Instruction,
                                              Rejected, Removal, Successors, require)

_WORD = 4
# An instruction reads pc as its own address and this much.
_PC_AHEAD = 8
_ALWAYS = 14
# The guests are audited with the default 256 MiB.
_REGION_BITS = 28

_CONDITION = "(?:eq|ne|hs|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)?"
_BRANCH = re.compile(rf"(bl?){_CONDITION} (0x\w+)")
_RETURN = re.compile(rf"bx{_CONDITION} lr")
_CONFINE = re.compile(rf"bfi{_CONDITION} r9, (r\d+|lr), #0, #{_REGION_BITS}")
_ARITHMETIC = re.compile(
    r"(and|eor|sub|rsb|add|adc|sbc|rsc|tst|teq|cmp|cmn|orr|mov[wt]?|bic|mvn|ls[lr]|asr|ror|rrx|mul"
    r"|ml[as]|[su]m(ul|la|aa)l|smm(ul|l[as])|sm(ul|la)[bt][bt]|[su]div|clz|rbit|rev(16|sh)?|bf[ci]"
    r"|[su]bfx|[su]xta?[bh]|[su]sat|pkh(bt|tb)|q(add|sub)|dmb|clrex|nop)s?" + _CONDITION
    + r"|v(?!msr|ld|st|push|pop)[\w.]+")
_TRANSFER = re.compile(r"(v?(ld|st)[rm1-4][\w.]*|pldw?) (?P<values>.*?),? ?"
                       r"\[(?P<base>\w+)(:\d+)?(, #(?P<offset>-?\d+))?\]")
_MULTIPLE = re.compile(r"v?(ld|st)m\w* (?P<base>\w+), (?P<values>\{.*\})(?P<offset>)")
_PUSH = re.compile(r"v?push \{(.*)\}|str (lr), \[sp, #-4\]!")
_POP = re.compile(rf"v?pop{_CONDITION} \{{(.*)\}}|ldr{_CONDITION} (lr|pc), \[sp\], #4")
_RELEASE = re.compile(r"add\w\w sp, sp, #\d+|v?pop\w\w \{((?!pc).)*|ldr\w\w lr, \[sp\], #4")
_RESERVED = re.compile(r"\b(r9|sp|pc)\b")
_REGISTER = re.compile(r"\b(?:[rsdq]\d+|lr|pc)\b")
_REGISTER_BYTES = {"d": 8, "q": 16}

_FAR_SLOT = re.compile(r"(add|sub) r12, sp, #\d+; ((add|sub) r12, r12, #\d+; )*[^;]*\[r12\b[^;]*; ")
_BOUND = (r"movw? r12, #(?P<count>\d+); (movt r12, #(?P<high>\d+); )?"
          r"cmp (?P<index>r(?!12)\d+|lr), r12; bhs (?P<trap>\w+); ")
_TABLE_CALL = re.compile(
    _BOUND + r"ldr r12, \[pc, #-?\d+\]; add r12, pc, r12; add r12, r12, (?P=index), lsl #3; "
    r"ldr lr, \[r12, #4\]; (sub lr, lr, #-?\d+; )+cmp lr, #0; bne (?P<other_trap>\w+); "
    r"ldr lr, \[r12\]; add r12, r12, lr; "
    r"(?P<epilogue>(add sp, sp, #\d+; |v?pop \{((?!r12|pc)[^;])*; |ldr lr, \[sp\], #4; )*)"
    r"(blx|bx) r12; ")
_JUMP_TABLE = re.compile(_BOUND + r"ldr r12, \[pc, (?P=index), lsl #2\]; add pc, pc, r12; ")


def _bytes_of(registers: str) -> int:
    return sum(_REGISTER_BYTES.get(name[0], _WORD) for name in _REGISTER.findall(registers))


def _immediate(instruction: Instruction) -> int:
    """What an add or a sub adds."""
    return int(instruction.operands.partition("#")[2]) * (-1 if "sub" in instruction.text else 1)


class ArmAuditor(Auditor):
    elf_format = "elf32-littlearm"
    disassembler_flags = ("--triple=armv7", "--mcpu=cortex-a15", "--mattr=+neon")
    trap = "trap"
    nop = bytes.fromhex("00f020e3")
    guards = ("base", "mask", "probe", "call-bound", "signature", "switch-bound")
    entry = Frame()

    def following(self, instruction: Instruction) -> Instruction | None:
        """A literal pool, with a branch round it, may lie within a guard."""
        after = super().following(instruction)
        if after and after.mnemonic == "b":
            return self.instructions.get(int(after.operands, 16))
        return after

    def step(self, instruction: Instruction, frame: Frame) -> Successors:
        if instruction.operands.startswith("r12, ") and instruction.mnemonic in (
                "mov", "movw", "add", "sub"):
            run, text = self.run_from(instruction)
            for form, check in ((_FAR_SLOT, self._far_slot), (_TABLE_CALL, self._table_call),
                                (_JUMP_TABLE, self._jump_table)):
                if guard := form.match(text):
                    yield from check(guard, run[:guard[0].count(";")], frame)
                    return
        if (condition := self._condition(instruction)) < _ALWAYS:
            # The instructions of a conditional epilogue set no flag, so all of them run or none.
            skipped = frame
            while _RELEASE.fullmatch(instruction.text):
                frame = self._plain(instruction, frame) or frame
                instruction = self.at(instruction.end)
                require(self._condition(instruction) == condition, "an epilogue is cut short")
            yield instruction.end, skipped
        after: Frame | None = None
        if branch := _BRANCH.fullmatch(instruction.text):
            if branch[1] == "b":
                yield from self.branch(int(branch[2], 16), frame)
            else:
                self.call(int(branch[2], 16), frame)
                after = replace(frame, has_link=False)
        elif _RETURN.fullmatch(instruction.text):
            self.require_unwound(frame)
        else:
            after = self._plain(instruction, frame)
        if after:
            yield instruction.end, after

    def _condition(self, instruction: Instruction) -> int:
        return self.code.image[instruction.end - 1] >> 4

    def _far_slot(self, _: re.Match[str], run: list[Instruction], frame: Frame) -> Successors:
        distance, access = sum(map(_immediate, run[:-1])), run[-1]
        is_probe = run[0].address == self.function.start and access.text.startswith("ldr r12, ")
        if is_probe and -MAX_PROBE_BYTES <= distance < 0:
            yield access.end, replace(frame, is_probed=True)
        else:
            yield access.end, self._access(access, frame, {"r12": distance})

    def _table_call(self, guard: re.Match[str], run: list[Instruction], frame: Frame) -> Successors:
        for trap in guard.group("trap", "other_trap"):
            self.require_trap(int(trap, 16))
        frame = replace(frame, has_link=False)
        for instruction in run[-1 - guard["epilogue"].count(";"):-1]:
            frame = self._plain(instruction, frame) or frame
        if run[-1].mnemonic == "bx":
            self.require_unwound(frame)
        else:
            self.call(None, frame)
            yield run[-1].end, frame

    def _jump_table(self, guard: re.Match[str], run: list[Instruction], frame: Frame) -> Successors:
        self.require_trap(int(guard["trap"], 16))
        table = run[-2].address + _PC_AHEAD
        for index in range(int(guard["count"]) + (int(guard["high"] or 0) << 16)):
            yield run[-1].address + _PC_AHEAD + self.code.word(table + _WORD * index), frame

    def _plain(self, instruction: Instruction, frame: Frame) -> Frame | None:
        """None if the instruction returns."""
        text = instruction.text
        if _CONFINE.fullmatch(text):
            return frame
        if re.fullmatch(rf"(add|sub){_CONDITION} sp, sp, #\d+", text):
            frame = frame.moved(-_immediate(instruction))
            require(frame.return_place is None or frame.return_place >= -frame.depth,
                    "the return address is left below the stack")
            return frame
        if pushed := _PUSH.fullmatch(text):
            registers = pushed[1] or pushed[2]
            require(not _RESERVED.search(registers), "a reserved register is saved")
            if registers.endswith("lr") and frame.has_link:
                frame = replace(frame, return_place=-frame.depth - _WORD)
            return frame.moved(_bytes_of(registers))
        if popped := _POP.fullmatch(text):
            return self._pop(popped[1] or popped[2], frame)
        if not _ARITHMETIC.fullmatch(instruction.mnemonic):
            return self._access(instruction, frame, {"sp": 0})
        return self._using(instruction.operands, frame)

    def _pop(self, registers: str, frame: Frame) -> Frame | None:
        require(not _RESERVED.search(registers.removesuffix("pc")), "a reserved register is loaded")
        frame = frame.moved(-_bytes_of(registers))
        if registers.endswith(("lr", "pc")):
            frame = replace(frame, has_link=frame.return_place == -frame.depth - _WORD,
                            return_place=None)
        if not registers.endswith("pc"):
            return frame
        self.require_unwound(frame)
        return None

    def _access(self, instruction: Instruction, frame: Frame, on_stack: dict[str, int]) -> Frame:
        """`on_stack` has the registers that point into the frame, and where."""
        access = _TRANSFER.fullmatch(instruction.text) or _MULTIPLE.fullmatch(instruction.text)
        if not access:
            raise Rejected("the instruction is not permitted")
        base, values = access["base"], access["values"]
        if base in on_stack:
            require("md" not in instruction.mnemonic, "an access runs downward")
            offset = on_stack[base] + int(access["offset"] or 0)
            offset += _WORD if "mib" in instruction.mnemonic else 0
            frame.check_access(offset, _bytes_of(values), _WORD)
        elif base == "pc":
            require("ld" in instruction.mnemonic, "a constant is written")
        else:
            require(base == "r9", "an access has no guard")
        return self._using(values, frame)

    @staticmethod
    def _using(operands: str, frame: Frame) -> Frame:
        require(not _RESERVED.search(operands), "an address of the host's is read or written")
        return replace(frame, has_link=False) if re.search(r"\blr\b", operands) else frame

    def removals(self, instruction: Instruction) -> Iterator[Removal]:
        def changed(guard: str, mask: int, bits: int) -> Removal:
            word = self.code.word(instruction.address) & 0xffffffff & ~mask | bits
            return guard, instruction.address, word.to_bytes(_WORD, "little")

        # Bits 16 to 19 hold an access's base register, and 16 to 20 the top bit that bfi writes.
        if "[r9" in instruction.operands:
            yield changed("base", 0xf << 16, 0)
        if _CONFINE.fullmatch(instruction.text):
            yield changed("mask", 0, 31 << 16)
        run, text = self.run_from(instruction)
        if instruction.address == self.function.start and (probe := _FAR_SLOT.match(text)):
            yield "probe", instruction.address, self.nop * probe[0].count(";")
        traps = [member for member in run if member.mnemonic in ("bhs", "bne")]
        if _TABLE_CALL.match(text):
            yield self.erased("call-bound", traps[0])
            yield self.erased("signature", traps[1])
        if _JUMP_TABLE.match(text):
            yield self.erased("switch-bound", traps[0])
