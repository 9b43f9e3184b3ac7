load("//src:rules.bzl", "cc_binary", "cc_library")

package(default_visibility = ["//tests:__subpackages__"])

cc_library(
    name = "records",
    srcs = ["records.cc"],
    hdrs = ["records.h"],
    deps = [
        "//src/input",
        "//src/link",
    ],
)

cc_library(
    name = "targets",
    srcs = [
        "assembly_module.cc",
        "assembly_module.h",
        "mutator.cc",
        "targets.cc",
    ],
    hdrs = [
        "mutator.h",
        "targets.h",
    ],
    deps = [
        ":records",
        "//src/analysis",
        "//src/api:jit",
        "//src/api:sandbox",
        "//src/api:translate",
        "//src/input",
        "//src/ir",
        "//src/link",
        "//src/support",
        "//third_party:absl",
    ],
)

# It links only in the build of tools/sanitized.
cc_binary(
    name = "fuzzer",
    srcs = ["main.cc"],
    linkopts = ["-fsanitize=fuzzer"],
    tags = ["manual"],
    deps = [
        ":targets",
        "//src/support",
    ],
)
