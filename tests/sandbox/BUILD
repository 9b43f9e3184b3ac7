cc_library(
    name = "test_guest",
    testonly = True,
    srcs = ["test_guest.cc"],
    hdrs = [
        "host_fixture.h",
        "test_guest.h",
    ],
    deps = [
        "//src/api:sandbox",
        "//src/link",
        "//src/machine",
        "//src/sandbox",
        "//src/support",
        "//tests/support:host",
        "//tests/support:shell",
        "//third_party:absl",
        "//third_party:gtest_main",
    ],
)

cc_test(
    name = "sandbox_test",
    timeout = "long",  # Under qemu-arm.
    srcs = glob(
        ["*_test.cc"],
        exclude = ["allocation_failure_test.cc"],
    ),
    tags = ["host"],
    deps = [
        ":test_guest",
        "//src/api:jit",
        "//src/api:sandbox",
        "//src/api:translate",
        "//src/ir",
        "//src/link",
        "//src/machine",
        "//src/sandbox",
        "//src/support",
        "//tests/support:host",
        "//tests/support:shell",
        "//tests/support:test_function",
        "//third_party:absl",
        "//third_party:gtest_main",
    ],
)

# The sanitizers have an operator new of their own.
cc_test(
    name = "allocation_failure_test",
    srcs = ["allocation_failure_test.cc"],
    tags = [
        "host",
        "unsanitized",
    ],
    deps = [
        ":test_guest",
        "//third_party:gtest_main",
    ],
)
