cc_test(
    name = "link_test",
    srcs = glob(["*.cc"]),
    deps = [
        "//src/input",
        "//src/ir",
        "//src/link",
        "//src/support",
        "//src/target/arm32",
        "//src/target/x86_64",
        "//tests/support:shell",
        "//third_party:absl",
        "//third_party:gtest_main",
    ],
)
