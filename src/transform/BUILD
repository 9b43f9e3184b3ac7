load("//src:layers.bzl", "visible_to_later_layers")
load("//src:rules.bzl", "cc_library")

package(default_visibility = visible_to_later_layers("transform"))

cc_library(
    name = "transform",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//src/analysis",
        "//src/ir",
        "//src/support",
        "//src/transform/legalize:legality",
        "//third_party:absl",
    ],
)
