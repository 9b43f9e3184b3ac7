cc_test(
    name = "machine_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        "//src/machine:placement",
        "//src/machine:printer",
        "//src/target/x86_64:forms",
        "//tests/support:machine_function",
        "//src/target/x86_64",
        "//tests/support:compiled_function",
        "//tests/support:random_graph",
        "//third_party:gtest_main",
    ],
)
