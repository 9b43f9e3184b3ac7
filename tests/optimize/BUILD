cc_test(
    name = "optimize_test",
    size = "small",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    deps = [
        "//src/analysis",
        "//src/ir",
        "//src/optimize",
        "//tests/support:interpreter",
        "//tests/support:random_graph",
        "//tests/support:test_function",
        "//third_party:absl",
        "//third_party:gtest_main",
    ],
)
