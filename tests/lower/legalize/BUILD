cc_test(
    name = "legalize_test",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    deps = [
        "//src/analysis",
        "//src/ir",
        "//src/lower",
        "//src/target/x86_64",
        "//tests/support:interpreter",
        "//tests/support:test_function",
        "//third_party:absl",
        "//third_party:gtest_main",
        "//third_party:llvm_adt",
    ],
)
