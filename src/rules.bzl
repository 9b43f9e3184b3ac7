"""The C++ rules, with the flags that Floe's sources need. An embedder doesn't read our .bazelrc."""

# The public headers make their own names visible.
_COPTS = [
    "-std=c++20",
    "-fno-lto",  # The package seals the objects' symbols.
    "-fno-rtti",
    "-fvisibility=hidden",
    "-fvisibility-inlines-hidden",
]

def cc_library(copts = [], **kwargs):
    native.cc_library(copts = _COPTS + copts, **kwargs)

def cc_binary(copts = [], **kwargs):
    native.cc_binary(copts = _COPTS + copts, **kwargs)
