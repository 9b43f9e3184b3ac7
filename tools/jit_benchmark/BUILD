# The only programs that link LLVM. `tools/bench --jit` runs them.
[cc_binary(
    name = name,
    # That library keeps its few LLVM symbols to itself.
    srcs = sources + ["//tools/packaging:libfloe.a"],
    linkopts = ["-lbenchmark"],
    tags = ["manual"],
    deps = [
        "//src/api:headers",
        "//third_party:absl",
        "@installed_whole_llvm//:llvm",
    ],
) for name, sources in {
    "jit_benchmark": [
        "jit_benchmark.cc",
        "scale_benchmark.cc",
    ],
    "optimizer_benchmark": ["optimizer_benchmark.cc"],
}.items()]
