load("//src:layers.bzl", "visible_to_later_layers")
load("//src:rules.bzl", "cc_library")

package(default_visibility = visible_to_later_layers("builder"))

cc_library(
    name = "builder",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    deps = [
        "//src/analysis",
        "//src/api:builder_headers",
        "//src/ir",
        "//src/support",
        "//src/transform",
        "//third_party:absl",
    ],
)
