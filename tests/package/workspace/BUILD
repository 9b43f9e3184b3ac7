# A project that uses Floe from its own Bazel workspace. tools/test-package supplies the WORKSPACE
# and main.cpp, both from the manual, and copies the command to built_floe.

load("@floe//:defs.bzl", "floe_object")

cc_binary(
    name = "main",
    srcs = ["main.cpp"],
    copts = ["-std=c++20"],
    deps = ["@floe//:api"],
)

genrule(
    name = "bitcode",
    srcs = ["answer.ll"],
    outs = ["answer.bc"],
    cmd = "llvm-as-19 $< -o $@",
)

floe_object(
    name = "answer",
    src = "answer.bc",
    floe = "built_floe",
)

floe_object(
    name = "answer_by_default",
    src = "answer.bc",
)

cc_binary(
    name = "ask",
    srcs = [
        "ask.c",
        ":answer",
    ],
)
