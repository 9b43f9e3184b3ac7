_OUT_OF_MEMORY = [
    "out_of_memory_test.cc",
    "shortage.cc",
    "shortage.h",
]

cc_library(
    name = "helpers",
    testonly = True,
    hdrs = [
        "c_errors.h",
        "host_bitcode.h",
    ],
    deps = [
        "//src/api",
        "//src/jit",
        "//tests/support:shell",
        "//third_party:gtest_main",
    ],
)

cc_test(
    name = "api_test",
    srcs = glob(
        ["*.cc"],
        exclude = _OUT_OF_MEMORY,
    ),
    tags = ["host"],
    deps = [":helpers"],
)

# It replaces the allocator, so it is a program of its own.
cc_test(
    name = "out_of_memory_test",
    srcs = _OUT_OF_MEMORY,
    linkopts = ["-Wl,--wrap=malloc,--wrap=realloc"],
    tags = ["host"],
    deps = [":helpers"],
)
