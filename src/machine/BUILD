load("//src:layers.bzl", "layer")

layer(
    name = "machine",
    deps = [
        "//src/analysis",
        "//src/code",
    ],
)
