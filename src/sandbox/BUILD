load("//src:layers.bzl", "layer")

layer(
    name = "sandbox",
    srcs = ["//src/sandbox/libc:embedded"],
    linkopts = ["-pthread"],
    deps = [
        "//src/input",
        "//src/jit",
        "//src/sandbox/libc:host",
    ],
)
