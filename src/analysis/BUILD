load("//src:layers.bzl", "layer")

layer(
    name = "analysis",
    deps = ["//src/ir"],
)
