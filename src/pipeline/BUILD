load("//src:layers.bzl", "layer")

layer(
    name = "pipeline",
    deps = [
        "//src/input",
        "//src/lower",
        "//src/optimize",
        "//src/regalloc",
        "//src/schedule",
        "//src/target/arm32",
        "//src/target/x86_64",
    ],
)
