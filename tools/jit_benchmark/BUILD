# The only program that links LLVM. `tools/bench --jit` runs it.
cc_binary(
    name = "jit_benchmark",
    srcs = [
        "jit_benchmark.cc",
        "scale_benchmark.cc",
        # This one keeps its few LLVM symbols to itself.
        "//tools/packaging:libfloe.a",
    ],
    linkopts = ["-lbenchmark"],
    tags = ["manual"],
    deps = [
        "//src/api:headers",
        "//third_party:absl",
        "@installed_whole_llvm//:llvm",
    ],
)
