cc_test(
    name = "x86_64_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        "//src/analysis",
        "//src/machine:asm_statement",
        "//src/object",
        "//src/target/x86_64:asm_parser",
        "//src/target/x86_64:assembler",
        "//src/target/x86_64:features",
        "//src/target/x86_64:forms",
        "//tests/support:shell",
        "//tests/support:test_function",
        "//third_party:absl",
        "//src/target/x86_64",
        "//tests/support:compiled_function",
        "//third_party:gtest_main",
    ],
)
