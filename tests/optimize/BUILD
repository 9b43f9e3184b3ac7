cc_test(
    name = "optimize_test",
    size = "small",
    srcs = glob(["*.cc"]),
    deps = [
        "//src/optimize",
        "//tests/support:evaluate",
        "//tests/support:random_graph",
        "//tests/support:test_function",
        "//third_party:absl",
        "//third_party:gtest_main",
    ],
)
