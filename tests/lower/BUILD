cc_test(
    name = "lower_test",
    size = "small",
    srcs = glob(["*.cc"]),
    deps = [
        "//src/lower",
        "//tests/support:interpreter",
        "//tests/support:random_graph",
        "//tests/support:test_function",
        "//third_party:absl",
        "//third_party:gtest_main",
    ],
)
