"""The C++ rules, with all the flags that Floe's speed and size depend on.

An embedder doesn't read our .bazelrc, and Bazel's default mode doesn't optimise. A rule's flags come
after the mode's and after --copt, so every workspace gets the build that we measure. Only
--per_file_copt comes later still, which is how the builds with asserts or sanitizers get their way.
"""

_COPTS = [
    "-std=c++20",
    "-O2",
    "-DNDEBUG",
    "-fno-rtti",
    "-fno-lto",  # The package seals the objects' symbols.

    # The shared library takes the same objects. The public headers make their own names visible.
    "-fPIC",
    "-fno-semantic-interposition",
    "-fvisibility=hidden",
    "-fvisibility-inlines-hidden",

    # A host links only what it calls, and no padding.
    "-ffunction-sections",
    "-fdata-sections",
    "-falign-functions=1",
    "-falign-jumps=1",
    "-falign-loops=1",
    "-fno-tree-vectorize",  # It finds only loops over a few lanes, which it makes long.
    "--param=max-inline-insns-single=35",  # Past that, a call costs little beside its callee.
    "-Wno-ignored-optimization-argument",  # clang lacks some of those.
    "-Wno-unused-command-line-argument",

    # Crash handlers, profilers and exceptions walk through the library by its unwind tables.
    "-fomit-frame-pointer",
    "-funwind-tables",
]

def cc_library(copts = [], **kwargs):
    native.cc_library(copts = _COPTS + copts, linkstatic = True, **kwargs)

def cc_binary(copts = [], linkopts = [], **kwargs):
    native.cc_binary(copts = _COPTS + copts, linkopts = ["-Wl,--gc-sections"] + linkopts, **kwargs)
