load("//src:rules.bzl", "cc_binary")

cc_binary(
    name = "sandbox_costs",
    srcs = ["main.cc"],
    deps = ["//src/api:sandbox"],
)
