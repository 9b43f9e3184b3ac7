load("//src:layers.bzl", "visible_to_later_layers")
load("//src:rules.bzl", "cc_library")

package(default_visibility = visible_to_later_layers("object"))

cc_library(
    name = "object",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//src/ir",
        "//src/support",
        "//third_party:absl",
    ],
)
