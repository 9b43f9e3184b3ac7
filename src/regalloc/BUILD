load("//src:layers.bzl", "visible_to_later_layers")
load("//src:rules.bzl", "cc_library")

package(default_visibility = visible_to_later_layers("regalloc"))

cc_library(
    name = "checker",
    srcs = ["checker.cc"],
    hdrs = ["checker.h"],
    deps = [
        "//src/analysis",
        "//src/machine",
        "//src/machine:printer",
        "//third_party:absl",
    ],
)

cc_library(
    name = "regalloc",
    srcs = glob(
        ["*.cc"],
        exclude = ["checker*"],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = ["checker*"],
    ),
    deps = [
        "//src/analysis",
        "//src/machine",
    ],
)
