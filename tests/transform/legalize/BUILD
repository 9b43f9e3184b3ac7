cc_test(
    name = "legalize_test",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    deps = [
        "//src/analysis:verifier",
        "//src/ir:text",
        "//src/target/x86_64:legality",
        "//src/transform/legalize",
        "//src/transform/legalize:checks",
        "//tests/support:test_function",
        "//third_party:absl",
        "//third_party:gtest_main",
        "//third_party:llvm_adt",
    ],
)
