load("//src:layers.bzl", "layer")

layer(
    name = "input",
    deps = [
        "//src/api:builder_types",
        "//src/analysis",
    ],
)
