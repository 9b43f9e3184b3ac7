load("//src:rules.bzl", "cc_binary", "cc_library")

package(default_visibility = ["//tests:__subpackages__"])

cc_library(
    name = "targets",
    srcs = [
        "assembly_module.cc",
        "assembly_module.h",
        "mutator.cc",
        "records.cc",
        "targets.cc",
    ],
    hdrs = [
        "mutator.h",
        "records.h",
        "targets.h",
    ],
    deps = [
        "//src/analysis:verifier",
        "//src/api:jit",
        "//src/api:sandbox",
        "//src/api:translate",
        "//src/bitcode",
        "//src/ir:inline_asm",
        "//src/ir:text",
        "//src/object",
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
