load("//src:layers.bzl", "layer")

layer(
    name = "lower",
    deps = ["//src/analysis"],
)
