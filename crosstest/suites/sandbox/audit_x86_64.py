"""The forms that a guest's x86-64 code may have. docs/sandbox.md describes them."""

import re
from collections.abc import Iterator
from dataclasses import replace

from crosstest.suites.sandbox.listing import (MAX_PROBE_BYTES, Auditor, Frame, Instruction, Removal,
                                              Successors, require)

_WORD = 8
_RED_ZONE = 128
_WIDTHS = {"byte": 1, "word": 2, "dword": 4, "qword": 8, "tbyte": 10, "xmmword": 16, "ymmword": 32}
_PREFIXES = b"\x65\x66\x67\xf0\xf2\xf3"
_SEGMENT, _SHORT_ADDRESS = b"\x65\x67"

# Instructions that touch no memory but their operand, and change no state but their registers.
_HARMLESS = re.compile(
    r"mov(abs|zx|sx|sxd|be)?|lea|lock|xchg|xadd|cmpxchg(8b|16b)?|ad[dc]|sub|sbb|and|andn|x?or|not"
    r"|neg|inc|dec|cmp|test|i?mul|mulx|i?div|s[ha][lr][dx]?|ro[lr]x?|bs[fr]|bt[src]?|bswap|crc32"
    r"|(lz|tz|pop)cnt|bzhi|bextr|bls(i|r|msk)|pdep|pext|cmov\w+|set[a-z]{1,3}|cbw|cwde?|cdqe?|cqo"
    r"|[lms]fence|pause|prefetch\w+|vzeroupper|cvtt?s[sd]2si"
    r"|f(ld[1z]?|ldcw|nstcw|stp?|ild|istt?p?|xch|chs|abs|sqrt|(add|subr?|mul|divr?)p?|u?comp?i)")
_VECTOR = re.compile(r"\b[xy]mm\d")
_MEMORY = re.compile(r"(?:(\w+) ptr )?(\w+:)?\[([^]]*)\]")
_ON_STACK = re.compile(r"rsp(?: ([-+] \d+))?")
_SPECIAL_REGISTER = re.compile(r"\b([re]?spl?|[c-gs]s|[cd]r\d+)\b")

_BOUND = r"cmp (?P<index>r\w\w?(?<![dwb])), (?P<count>\d+); jae (?P<trap>\w+); "
_TABLE_CALL = re.compile(
    _BOUND + r"lea r10, \[rip . \d+\]; lea r10, \[r10 \+ 8\*(?P=index)\]; "
    r"cmp dword ptr \[r10 \+ 4\], -?[1-9]\d*; jne (?P<other_trap>\w+); "
    r"movsxd r11, dword ptr \[r10\]; add r11, r10; "
    r"(?P<epilogue>(add rsp, \d+; |pop (?!r11)\w+; |vzeroupper; )*)(call|jmp) r11; ")
_JUMP_TABLE = re.compile(
    _BOUND + r"lea (?!(?P=index),)(?P<table>\w+), \[rip (?P<distance>. \d+)\]; "
    r"movsxd (?!(?P=table),)(?P<sum>\w+), dword ptr \[(?P=table) \+ 4\*(?P=index)\]; "
    r"add (?P=sum), (?P=table); jmp (?P=sum); ")


def _number(text: str | None) -> int:
    return int(text.replace(" ", "")) if text else 0


class X86Auditor(Auditor):
    elf_format = "elf64-x86-64"
    disassembler_flags = ("--x86-asm-syntax=intel",)
    trap = "ud2"
    nop = b"\x90"
    guards = ("segment", "truncation", "probe", "call-bound", "signature", "switch-bound")
    entry = Frame(return_place=0)

    def step(self, instruction: Instruction, frame: Frame) -> Successors:
        mnemonic, operands = instruction.mnemonic, instruction.operands
        if mnemonic == "cmp" and self.at(instruction.end).mnemonic == "jae":
            run, text = self.run_from(instruction)
            if guard := _TABLE_CALL.match(text):
                yield from self._table_call(guard, run[:guard[0].count(";")], frame)
                return
            if guard := _JUMP_TABLE.match(text):
                self.require_trap(int(guard["trap"], 16))
                table = run[2].end + _number(guard["distance"])
                for index in range(int(guard["count"])):
                    yield table + self.code.word(table + 4 * index), frame
                return
        if instruction.text == "ret":
            self.require_unwound(frame)
            return
        if mnemonic == "call" or mnemonic.startswith("j"):
            require(operands.startswith("0x"), "an indirect transfer has no guard")
            if mnemonic == "call":
                self.call(int(operands, 16), frame)
            else:
                yield from self.branch(int(operands, 16), frame)
            if mnemonic == "jmp":
                return
        else:
            frame = self._plain(instruction, frame)
        yield instruction.end, frame

    def _table_call(self, guard: re.Match[str], run: list[Instruction], frame: Frame) -> Successors:
        require(guard["index"] != "r10", "the table's address replaces the index")
        for trap in guard.group("trap", "other_trap"):
            self.require_trap(int(trap, 16))
        for instruction in run[-1 - guard["epilogue"].count(";"):-1]:
            frame = self._plain(instruction, frame)
        if run[-1].mnemonic == "jmp":
            self.require_unwound(frame)
        else:
            self.call(None, frame)
            yield run[-1].end, frame

    def _plain(self, instruction: Instruction, frame: Frame) -> Frame:
        mnemonic, operands = instruction.mnemonic, instruction.operands
        if mnemonic == "nop":
            return frame
        if mnemonic in ("push", "pop") and re.fullmatch(r"r(?!sp)\w+", operands):
            return frame.moved(_WORD if mnemonic == "push" else -_WORD)
        if moved := re.fullmatch(r"(add|sub) rsp, (-?\d+)", instruction.text):
            return frame.moved(int(moved[2]) * (1 if moved[1] == "sub" else -1))
        if probe := re.fullmatch(r"test dword ptr \[rsp - (\d+)\], eax", instruction.text):
            if instruction.address == self.function.start and int(probe[1]) <= MAX_PROBE_BYTES:
                return replace(frame, is_probed=True)
        require(_HARMLESS.fullmatch(mnemonic)
                or (_VECTOR.search(operands) and "maskmovdq" not in mnemonic),
                "the instruction is not permitted")
        if mnemonic != "lea" and (memory := _MEMORY.search(operands)):
            self._check_memory(instruction, memory, frame)
            operands = operands.replace(memory[0], "", 1)
        require(not _SPECIAL_REGISTER.search(operands) and "rip" not in operands,
                "an address of the host's is read or written")
        return frame

    def _check_memory(self, instruction: Instruction, memory: re.Match[str], frame: Frame) -> None:
        width, segment, address = memory.groups()
        require(not instruction.mnemonic.startswith("bt"), "a bit's number can reach any address")
        if segment == "gs:":
            require(_SHORT_ADDRESS in self._prefixes(instruction) and "ip" not in address,
                    "a guest's address is not cut to 32 bits")
        elif not segment and (place := _ON_STACK.fullmatch(address)):
            frame.check_access(_number(place[1]), _WIDTHS[width], _WORD, _RED_ZONE)
        else:
            require(not segment and address.startswith("rip "), "an access has no guard")
            is_read = memory.start() > 0 or re.match(r"f(i?ld|add|sub|mul|div)", instruction.text)
            require(is_read, "a constant is written")

    def _prefixes(self, instruction: Instruction) -> bytes:
        raw = self.code.image[instruction.address:instruction.end]
        return raw[:len(raw) - len(raw.lstrip(_PREFIXES))]

    def removals(self, instruction: Instruction) -> Iterator[Removal]:
        prefixes = self._prefixes(instruction)
        if _SEGMENT in prefixes:
            # The data segment's prefix does nothing.
            yield "segment", instruction.address + prefixes.index(_SEGMENT), b"\x3e"
            yield "truncation", instruction.address + prefixes.index(_SHORT_ADDRESS), b"\x65"
        if instruction.address == self.function.start and "[rsp - " in instruction.operands:
            yield self.erased("probe", instruction)
        run, text = self.run_from(instruction)
        if _TABLE_CALL.match(text):
            yield self.erased("call-bound", run[1])
            yield self.erased("signature", run[5])
        if _JUMP_TABLE.match(text):
            yield self.erased("switch-bound", run[1])
