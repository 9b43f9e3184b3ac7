load("//src:layers.bzl", "layer")

layer(
    name = "code",
    deps = ["//src/ir"],
)
