load("//src:layers.bzl", "visible_to_later_layers")
load("//src:rules.bzl", "cc_library")

package(default_visibility = visible_to_later_layers("analysis"))

cc_library(
    name = "analysis",
    srcs = [
        "block_order.cc",
        "dominance_check.cc",
        "dominators.cc",
        "frequencies.cc",
        "tree_order.cc",
    ],
    hdrs = [
        "block_order.h",
        "dominance_check.h",
        "dominators.h",
        "frequencies.h",
        "tree_order.h",
    ],
    deps = ["//src/ir"],
)

cc_library(
    name = "verifier",
    srcs = ["verifier.cc"],
    hdrs = ["verifier.h"],
    deps = [
        ":analysis",
        "//src/ir:verifier",
        "//third_party:absl",
    ],
)
