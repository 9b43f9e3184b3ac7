load("//src:layers.bzl", "layer")

layer(
    name = "input",
    deps = ["//src/analysis"],
)
