cc_test(
    name = "pipeline_test",
    srcs = glob(["*.cc"]),
    deps = [
        "//src/pipeline",
        "//tests/support:shell",
        "//third_party:gtest_main",
    ],
)
