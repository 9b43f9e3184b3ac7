cc_test(
    name = "api_test",
    srcs = glob(["*.cc"]),
    tags = ["host"],
    deps = [
        "//src/api",
        "//src/api:c",
        "//tests/support:shell",
        "//third_party:gtest_main",
    ],
)
