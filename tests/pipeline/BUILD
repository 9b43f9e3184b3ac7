cc_test(
    name = "pipeline_test",
    srcs = glob(["*.cc"]),
    deps = [
        "//src/pipeline",
        "//third_party:gtest_main",
    ],
)
