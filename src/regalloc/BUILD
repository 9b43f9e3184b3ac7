load("//src:layers.bzl", "layer")

layer(
    name = "regalloc",
    deps = ["//src/machine"],
)
