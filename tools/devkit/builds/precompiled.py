"""Precompiles the system's headers, whose parsing is most of the time of a lightly optimised build.

Bazel has no rule for that, and needs none: it never tracks the system's headers. The result lies in
the cache under a digest of all that it depends on, and its path is part of each action's key.
"""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from devkit.system import packages
from devkit.system.cache import cached, tool_stamp
from devkit.system.process import Failure

_COMMON = """algorithm array atomic bit bitset cassert charconv chrono cmath cstring functional map
    memory mutex numeric optional ranges span string string_view utility vector
    absl/container/flat_hash_map.h absl/functional/function_ref.h absl/status/statusor.h
    absl/strings/str_cat.h llvm/ADT/SmallVector.h""".split()
_FOR_TESTS = [*_COMMON, "fstream", "random", "gmock/gmock.h", "gtest/gtest.h"]

# The compiler refuses a precompiled header unless these are as they were when it was made.
_LANGUAGE = ("-std=c++20", "-fPIC", "-fno-stack-protector", "-fvisibility-inlines-hidden",
             "-U_FORTIFY_SOURCE", "-DLLVM_DISABLE_ABI_BREAKING_CHECKS_ENFORCING=1")


def _precompile(compiler: str, headers: Sequence[str], flags: Sequence[str]) -> list[str]:
    """Returns the flags that bring the headers in."""
    is_clang = "clang" in compiler
    text = "".join(f"#include <{header}>\n" for header in headers)
    command = [compiler, *flags, "-isystem/usr/include/llvm-19", "-isystem/usr/include/llvm-c-19",
               "-xc++-header",
               *(["-fpch-instantiate-templates", "-"] if is_clang else ["/dev/stdin"])]
    versions = packages.versions("libc6-dev*", "libstdc++-*-dev*", *packages.BUILD)

    def make(output: Path) -> None:
        if subprocess.run([*command, "-o", output], input=text, text=True).returncode != 0:
            raise Failure("the system's headers do not compile")

    path = cached("headers", "system.h.gch", [tool_stamp(compiler), text, versions, *command], make)
    return ["-include-pch", str(path)] if is_clang else ["-include", str(path.with_suffix(""))]


def _per_file(files: str, compiler: str, headers: Sequence[str], flags: Sequence[str]) -> str:
    """Has Bazel compile the files with these flags, after any others, and with the headers."""
    words = [*_LANGUAGE, *flags]
    words += _precompile(compiler, headers, words)
    return f"--per_file_copt={files}@" + ",".join(word.replace(",", r"\,") for word in words)


def for_product(compiler: str, *flags: str) -> list[str]:
    return [_per_file("^(src|tools)/", compiler, _COMMON,
                      ("-fno-rtti", "-fvisibility=hidden", *flags))]


def for_tests(compiler: str, *flags: str) -> list[str]:
    return [_per_file("^tests/,-^tests/jit/,-/interpreter.cc", compiler, _FOR_TESTS,
                      ("-fno-rtti", *flags)),
            _per_file("^tests/jit/", compiler, _FOR_TESTS, flags)]
