cc_test(
    name = "code_test",
    srcs = glob(["*.cc"]),
    deps = [
        "//src/input",
        "//src/ir",
        "//src/code",
        "//src/support",
        "//src/target/x86_64",
        "//tests/support:shell",
        "//third_party:absl",
        "//third_party:gtest_main",
    ],
)
