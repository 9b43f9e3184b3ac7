load("//src:layers.bzl", "visible_to_later_layers")
load("//src:rules.bzl", "cc_library")

package(default_visibility = visible_to_later_layers("transform"))

cc_library(
    name = "legality",
    srcs = ["legality.cc"],
    hdrs = ["legality.h"],
    deps = ["//src/ir"],
)

cc_library(
    name = "checks",
    srcs = ["checks.cc"],
    hdrs = ["checks.h"],
    deps = [
        ":legality",
        "//src/ir",
    ],
)

# Much code that seldom runs, so it is compiled for size.
cc_library(
    name = "lowerings",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "checks.cc",
            "legality.cc",
            "legalizer.cc",
        ],
    ),
    hdrs = [
        "builder.h",
        "lowerings.h",
    ],
    copts = ["-Os"],
    visibility = ["//visibility:private"],
    deps = [
        ":checks",
        ":legality",
        "//src/ir",
        "//src/support",
        "//third_party:absl",
    ],
)

cc_library(
    name = "legalize",
    srcs = ["legalizer.cc"],
    hdrs = ["legalizer.h"],
    deps = [
        ":checks",
        ":legality",
        ":lowerings",
        "//src/ir",
        "//src/support",
        "//third_party:absl",
    ],
)
