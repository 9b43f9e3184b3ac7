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

cc_library(
    name = "machine_function",
    testonly = True,
    srcs = ["machine_function.cc"],
    hdrs = ["machine_function.h"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        ":test_function",
        "//src/analysis",
        "//src/machine",
        "//src/target/x86_64:forms",
    ],
)

cc_library(
    name = "random_graph",
    testonly = True,
    hdrs = ["random_graph.h"],
    visibility = ["//tests:__subpackages__"],
)
