cc_test(
    name = "api_test",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    tags = ["host"],
    deps = [
        "//src/api",
        "//src/api:c_api",
        "//src/jit:code",
        "//tests/support:shell",
        "//third_party:gtest_main",
    ],
)
