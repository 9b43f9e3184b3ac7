load("//src:layers.bzl", "layer")

layer(
    name = "support",
    # Binding a symbol at its first call takes kilobytes of what may be a coroutine's stack.
    copts = ["-fno-plt"],
    deps = ["//third_party:llvm_adt"],
)
