"""Runs inside GDB. Stops at the offsets from `main` in stops.json, and writes what it sees."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gdb  # type: ignore

_stops: list[object] = []


def _scalars(name: str, value: Any) -> Iterator[tuple[str, str]]:
    kind = value.type.strip_typedefs()
    if kind.code == gdb.TYPE_CODE_STRUCT:
        for member in kind.fields():
            yield from _scalars(f"{name}.{member.name}", value[member])
    elif kind.code == gdb.TYPE_CODE_ARRAY and value.address is not None:
        # All arrays are of uint32_t, and one read is far quicker than many.
        words = bytes(gdb.selected_inferior().read_memory(value.address, kind.sizeof))
        yield from ((f"{name}[{i}]", str(x)) for i, x in enumerate(memoryview(words).cast("I")))
    elif kind.code == gdb.TYPE_CODE_ARRAY:
        for i in range(kind.range()[1] + 1):
            yield from _scalars(f"{name}[{i}]", value[i])
    elif kind.code != gdb.TYPE_CODE_PTR and not value.is_optimized_out:
        yield name, str(float(value) if kind.code == gdb.TYPE_CODE_FLT else int(value))


def _variables(frame: Any) -> Iterator[tuple[str, str]]:
    """Those that are in scope, and have been initialised."""
    block, line = frame.block(), frame.find_sal().line
    while block is not None:
        for symbol in block:
            if symbol.is_argument or (symbol.is_variable and symbol.line < line):
                try:
                    yield from _scalars(symbol.name, symbol.value(frame))
                except gdb.error:
                    yield symbol.name, "unreadable"
        block = block.superblock if block.function is None else None


class _Stop(gdb.Breakpoint):  # type: ignore
    def stop(self) -> bool:
        frames, frame = [], gdb.newest_frame()
        while frame is not None:
            frames.append([frame.name(), frame.find_sal().line, dict(_variables(frame))])
            frame = frame.older() if frame.name() != "main" else None
        _stops.append([int(gdb.parse_and_eval("ticks")), frames])
        return False


gdb.execute("tbreak main")
gdb.execute("continue")
_main = int(gdb.parse_and_eval("(long)&main"))
# At an internal breakpoint, GDB would hide an inlined call that starts there.
for _offset in json.loads(Path("stops.json").read_text()):
    _Stop(f"*{_main + _offset}")
gdb.execute("continue")
Path("seen.json").write_text(json.dumps(_stops))
