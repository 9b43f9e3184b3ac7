cc_test(
    name = "sandbox_test",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    tags = ["host"],
    deps = [
        "//src/api:sandbox",
        "//src/jit:code",
        "//src/machine",
        "//src/sandbox",
        "//src/support",
        "//tests/support:shell",
        "//third_party:absl",
        "//third_party:gtest_main",
    ],
)
