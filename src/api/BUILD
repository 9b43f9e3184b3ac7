load("//src:layers.bzl", "visible_to_later_layers")

package(default_visibility = visible_to_later_layers("api"))

cc_library(
    name = "options",
    srcs = ["options.cc"],
    hdrs = [
        "options.h",
        "options_access.h",
    ],
    copts = ["-Os"],
    deps = [
        "//src/pipeline",
        "//third_party:absl",
    ],
)

cc_library(
    name = "translate",
    srcs = ["translate.cc"],
    hdrs = ["translate.h"],
    copts = ["-Os"],
    deps = [
        ":options",
        "//src/bitcode",
        "//src/object",
        "//src/pipeline",
        "//third_party:absl",
    ],
)
