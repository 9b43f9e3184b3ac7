cc_test(
    name = "bitcode_test",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    data = ["sample.c"],
    deps = [
        "//src/analysis",
        "//src/input",
        "//src/ir",
        "//src/support",
        "//tests/support:shell",
        "//tests/support:test_function",
        "//third_party:gtest_main",
        "//tools/fuzzer:records",
    ],
)
