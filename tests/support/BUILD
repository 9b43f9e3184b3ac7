cc_library(
    name = "test_function",
    testonly = True,
    srcs = ["test_function.cc"],
    hdrs = ["test_function.h"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//src/analysis",
        "//src/analysis:verifier",
        "//src/ir:text",
        "//third_party:gtest_main",
    ],
)
