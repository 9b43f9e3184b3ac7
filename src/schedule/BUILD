load("//src:layers.bzl", "layer")

layer(
    name = "schedule",
    deps = ["//src/machine"],
)
