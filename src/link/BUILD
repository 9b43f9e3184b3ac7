load("//src:layers.bzl", "layer")

layer(
    name = "link",
    deps = ["//src/code"],
)
