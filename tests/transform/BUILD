cc_test(
    name = "transform_test",
    size = "small",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    deps = [
        "//src/transform",
        "//tests/support:random_graph",
        "//tests/support:test_function",
        "//third_party:absl",
        "//third_party:gtest_main",
    ],
)
