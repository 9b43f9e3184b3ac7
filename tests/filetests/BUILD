cc_test(
    name = "filetests",
    size = "small",
    srcs = ["file_test.cc"],
    data = glob([
        "*.fir",
        "*.mir",
    ]),
    deps = [
        "//src/ir",
        "//src/link",
        "//src/machine",
        "//src/pipeline",
        "//src/support",
        "//third_party:gtest_main",
    ],
)
