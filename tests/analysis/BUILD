cc_test(
    name = "analysis_test",
    size = "small",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    deps = [
        "//src/analysis",
        "//tests/support:random_graph",
        "//tests/support:test_function",
        "//third_party:gtest_main",
    ],
)
