load("//src:layers.bzl", "layer")

layer(
    name = "abi",
    deps = ["//src/support"],
)
