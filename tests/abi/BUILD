cc_test(
    name = "abi_test",
    size = "small",
    srcs = glob(["*.cc"]),
    deps = [
        "//src/abi",
        "//tests/support:shell",
        "//third_party:gtest_main",
    ],
)
