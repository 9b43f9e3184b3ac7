load("//src:layers.bzl", "layer")

layer(
    name = "arm32",
    # The target adds its own opcodes to the shared enumeration, and switches on them.
    copts = ["-Wno-switch"],
    deps = ["//src/machine"],
)
