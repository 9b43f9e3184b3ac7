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
        "//src/ir",
        "//src/jit:code",
        "//src/machine",
        "//src/sandbox",
        "//src/sandbox:guest_library",
        "//src/support",
        "//tests/support:shell",
        "//tests/support:test_function",
        "//third_party:absl",
        "//third_party:gtest_main",
    ],
)
