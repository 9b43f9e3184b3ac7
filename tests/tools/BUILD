cc_test(
    name = "tools_test",
    srcs = glob(["*.cc"]),
    deps = [
        "//src/api:options",
        "//third_party:gtest_main",
        "//tools/floe:command_line",
    ],
)
