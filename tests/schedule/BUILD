cc_test(
    name = "schedule_test",
    srcs = glob(["*.cc"]),
    deps = [
        "//src/api:translate",
        "//src/lower",
        "//src/machine",
        "//src/regalloc",
        "//src/schedule",
        "//src/target/arm32",
        "//src/target/x86_64",
        "//tests/support:machine_function",
        "//tests/support:shell",
        "//tests/support:test_function",
        "//third_party:gtest_main",
    ],
)
