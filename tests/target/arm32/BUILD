cc_test(
    name = "arm32_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        "//src/analysis",
        "//src/api:translate",
        "//src/code",
        "//src/link",
        "//src/machine",
        "//src/target/arm32",
        "//tests/support:compiled_function",
        "//tests/support:shell",
        "//tests/support:test_function",
        "//third_party:gtest_main",
    ],
)
