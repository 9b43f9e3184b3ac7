cc_test(
    name = "sandbox_test",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    tags = ["host"],
    deps = [
        "//src/api:jit",
        "//src/api:sandbox",
        "//src/api:translate",
        "//src/jit:code",
        "//src/machine",
        "//src/sandbox",
        "//src/sandbox:guest_library",
        "//src/support",
        "//tests/support:shell",
        "//third_party:absl",
        "//third_party:gtest_main",
    ],
)
