load("//src:layers.bzl", "visible_to_later_layers")
load("//src:rules.bzl", "cc_library")

package(default_visibility = visible_to_later_layers("bitcode"))

cc_library(
    name = "bitcode",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = ["reader.h"],
    ),
    hdrs = ["reader.h"],
    deps = [
        "//src/ir",
        "//src/ir:inline_asm",
        "//src/support",
        "//third_party:absl",
    ],
)
