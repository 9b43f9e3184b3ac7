cc_test(
    name = "x86_64_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        "//src/analysis",
        "//src/code",
        "//src/machine",
        "//src/target/x86_64",
        "//tests/support:compiled_function",
        "//tests/support:shell",
        "//tests/support:test_function",
        "//third_party:absl",
        "//third_party:gtest_main",
    ],
)
