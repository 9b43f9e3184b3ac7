cc_test(
    name = "builder_test",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    tags = ["host"],
    deps = [
        "//src/api:builder",
        "//src/api:jit",
        "//src/input",
        "//third_party:gtest_main",
    ],
)
