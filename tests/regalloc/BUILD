cc_test(
    name = "regalloc_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        "//src/regalloc",
        "//src/regalloc:checker",
        "//src/target/x86_64:forms",
        "//tests/support:machine_function",
        "//src/target/arm32",
        "//src/target/x86_64",
        "//tests/support:compiled_function",
        "//tests/support:random_graph",
        "//third_party:gtest_main",
    ],
)
