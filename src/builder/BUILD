load("//src:layers.bzl", "visible_to_later_layers")
load("//src:rules.bzl", "cc_library")

package(default_visibility = visible_to_later_layers("builder"))

cc_library(
    name = "builder",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//src/analysis",
        "//src/api:builder_types",
        "//src/ir",
        "//src/support",
        "//src/transform",
        "//third_party:absl",
        "//third_party:llvm_adt",
    ],
)
