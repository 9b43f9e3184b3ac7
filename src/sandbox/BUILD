load("//src:layers.bzl", "layer")

layer(
    name = "sandbox",
    srcs = ["//src/sandbox/libc:embedded"],
    linkopts = ["-pthread"],
    deps = [
        "//src/input",
        "//src/link",
        "//src/pipeline",
        "//src/sandbox/libc:host",
    ],
)
