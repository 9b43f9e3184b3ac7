cc_test(
    name = "regalloc_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        "//src/regalloc",
        "//src/target/arm32",
        "//src/target/x86_64",
        "//tests/support:compiled_function",
        "//tests/support:machine_function",
        "//tests/support:random_graph",
        "//tests/support:test_function",
        "//third_party:gtest_main",
    ],
)
