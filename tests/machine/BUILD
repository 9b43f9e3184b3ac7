cc_test(
    name = "machine_test",
    srcs = glob(["*_test.cc"]),
    data = ["sample.cpp"],
    deps = [
        "//src/code",
        "//src/input",
        "//src/machine",
        "//src/pipeline",
        "//src/target/arm32",
        "//src/target/x86_64",
        "//tests/support:compiled_function",
        "//tests/support:machine_function",
        "//tests/support:random_graph",
        "//tests/support:shell",
        "//tests/support:test_function",
        "//third_party:gtest_main",
    ],
)
