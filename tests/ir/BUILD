cc_test(
    name = "ir_test",
    size = "small",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    deps = [
        "//src/analysis:verifier",
        "//src/ir",
        "//src/ir:text",
        "//tests/support:test_function",
        "//third_party:absl",
        "//third_party:gtest_main",
    ],
)
