"""Programs that show whether the benchmark's figures hold elsewhere.

They do so only while nobody tunes Floe on them. Once one has guided a change, replace it.
"""

from collections.abc import Callable
from pathlib import Path

from devkit.programs.applications import CxxProgram
from devkit.programs.catalog import Program
from devkit.system import packages
from devkit.system.paths import matching


def _files(package: str, *patterns: str) -> Callable[[], list[Path]]:
    return lambda: matching(packages.debian_source(package), *patterns)


UNTUNED = {program.name: program for program in [
    Program("mujs", _files("mujs", "one.c"), "workload.js"),
    Program("brotli", _files("brotli", "c/common/*.c", "c/dec/*.c", "c/enc/*.c"),
            headers="../include"),
    # Its NEON code otherwise has inline assembly with lists of registers.
    Program("webp", _files("libwebp", "sharpyuv/*.c", "src/dec/*.c", "src/dsp/*.c", "src/enc/*.c",
                           "src/utils/*.c"), defines=("-DWEBP_USE_INTRINSICS=",), headers=".."),
    Program("yaml", _files("libyaml", "src/*.c"), headers="../include",
            defines=('-DYAML_VERSION_STRING=""',
                     *(f"-DYAML_VERSION_{part}=0" for part in ("MAJOR", "MINOR", "PATCH")))),
    Program("kissfft", _files("kissfft", "kiss_fft.c", "kiss_fftr.c")),
    Program("pugixml", _files("pugixml", "src/pugixml.cpp"), defines=("-DNDEBUG",)),
]}

# For the optimiser, whose work is greatest on templates.
WHOLE_UNTUNED = UNTUNED | {program.name: program for program in [
    CxxProgram("fmt", list, defines=("-DFMT_HEADER_ONLY",), package="libfmt-dev"),
]}
