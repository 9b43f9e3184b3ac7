cc_test(
    name = "regalloc_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        "//src/regalloc:checker",
        "//src/target/x86_64:forms",
        "//tests/support:machine_function",
        "//third_party:gtest_main",
    ],
)
