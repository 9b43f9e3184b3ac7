load("//src:layers.bzl", "layer")

layer(
    name = "optimize",
    deps = ["//src/analysis"],
)
