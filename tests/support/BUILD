cc_library(
    name = "test_function",
    testonly = True,
    srcs = ["test_function.cc"],
    hdrs = ["test_function.h"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//src/analysis",
        "//src/ir",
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
        "//src/target/x86_64",
    ],
)

cc_library(
    name = "random_graph",
    testonly = True,
    hdrs = ["random_graph.h"],
    visibility = ["//tests:__subpackages__"],
)

cc_library(
    name = "compiled_function",
    testonly = True,
    srcs = ["compiled_function.cc"],
    hdrs = ["compiled_function.h"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        ":test_function",
        "//src/code",
        "//src/lower",
        "//src/machine",
        "//src/regalloc",
    ],
)

cc_library(
    name = "shell",
    testonly = True,
    hdrs = ["shell.h"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//src/support",
        "//third_party:gtest_main",
    ],
)

cc_test(
    name = "support_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":shell",
        "//src/support",
        "//third_party:gtest_main",
    ],
)

cc_library(
    name = "interpreter",
    testonly = True,
    srcs = [
        "interpreter.cc",
        "semantics.cc",
    ],
    hdrs = [
        "interpreter.h",
        "semantics.h",
    ],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//src/ir",
        "//src/support",
        "//third_party:gtest_main",
        "//third_party:llvm_adt",
    ],
)

cc_library(
    name = "host",
    testonly = True,
    hdrs = ["host.h"],
    visibility = ["//tests:__subpackages__"],
    deps = ["//src/pipeline"],
)
