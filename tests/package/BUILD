load(":floe_object.bzl", "floe_object")

genrule(
    name = "bitcode",
    srcs = ["kernel.ll"],
    outs = ["kernel.bc"],
    cmd = "llvm-as-19 $< -o $@",
)

floe_object(
    name = "kernel",
    src = "kernel.bc",
    flags = ["--verify"],
)

cc_test(
    name = "floe_object_test",
    srcs = [
        "floe_object_test.cc",
        ":kernel",
    ],
    # It would build the command a second time, as a tool.
    tags = ["unsanitized"],
    deps = ["//third_party:gtest_main"],
)
