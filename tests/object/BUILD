cc_test(
    name = "object_test",
    srcs = glob(["*.cc"]),
    deps = [
        "//src/bitcode",
        "//src/ir",
        "//src/object",
        "//src/support",
        "//src/target/x86_64:elf",
        "//third_party:absl",
        "//tests/support:shell",
        "//third_party:gtest_main",
    ],
)
