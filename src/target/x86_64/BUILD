load("//src:layers.bzl", "layer")

layer(
    name = "x86_64",
    # The target adds its own opcodes to the shared enumeration, and switches on them.
    copts = ["-Wno-switch"],
    deps = ["//src/machine"],
)
