cc_test(
    name = "builder_test",
    srcs = glob(["*.cc"]),
    deps = [
        "//src/analysis:verifier",
        "//src/api:builder",
        "//src/ir:text",
        "//third_party:gtest_main",
    ],
)
