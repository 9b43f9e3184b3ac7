cc_test(
    name = "arm32_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        "//src/analysis",
        "//src/api:translate",
        "//src/machine",
        "//src/object",
        "//src/target/arm32",
        "//src/target/arm32:assembler",
        "//src/target/arm32:emitter",
        "//src/target/arm32:features",
        "//src/target/arm32:selector",
        "//tests/support:compiled_function",
        "//tests/support:shell",
        "//tests/support:test_function",
        "//third_party:gtest_main",
    ],
)
