load("//src:layers.bzl", "layer")

layer(
    name = "link",
    # Binding a symbol at its first call takes kilobytes of what may be a coroutine's stack.
    copts = ["-fno-plt"],
    deps = ["//src/code"],
)
