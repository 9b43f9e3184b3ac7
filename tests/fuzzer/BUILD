cc_test(
    name = "fuzzer_test",
    srcs = glob(["*.cc"]),
    data = glob(["regressions/**"]),
    deps = [
        "//src/support",
        "//tests/support:shell",
        "//third_party:gtest_main",
        "//tools/fuzzer:targets",
    ],
)
