load("//src:layers.bzl", "layer")

layer(
    name = "ir",
    deps = ["//src/abi"],
)
