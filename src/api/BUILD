load("//src:layers.bzl", "visible_to_later_layers")
load("//src:rules.bzl", "cc_library")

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

# The builder's implementation is a layer of its own, which sees these and nothing else from here.
cc_library(
    name = "builder_headers",
    hdrs = [
        "builder.h",
        "builder_access.h",
    ],
    visibility = visible_to_later_layers("builder"),
    deps = [
        "//src/ir",
        "//third_party:absl",
    ],
)

cc_library(
    name = "builder",
    deps = [
        ":builder_headers",
        "//src/builder",
    ],
)

cc_library(
    name = "jit",
    srcs = [
        "jit.cc",
        "jit_access.h",
        "jit_built.cc",
    ],
    hdrs = ["jit.h"],
    copts = ["-Os"],
    deps = [
        ":builder",
        ":builder_headers",
        ":options",
        "//src/bitcode",
        "//src/jit",
        "//src/jit:code",
        "//src/object",
        "//src/pipeline",
        "//third_party:absl",
    ],
)

cc_library(
    name = "sandbox",
    srcs = ["sandbox.cc"],
    hdrs = ["sandbox.h"],
    copts = ["-Os"],
    deps = [
        ":options",
        "//src/sandbox",
        "//src/support",
        "//third_party:absl",
    ],
)

cc_library(
    name = "c_api",
    srcs = [
        "c_basics.cc",
        "c_builder.cc",
        "c_jit.cc",
        "c_sandbox.cc",
    ],
    hdrs = [
        "c_access.h",
        "floe.h",
        "floe_sandbox.h",
    ],
    copts = ["-Os"],
    deps = [
        ":builder",
        ":builder_headers",
        ":jit",
        ":sandbox",
        ":translate",
        "//src/support",
        "//third_party:absl",
    ],
)

# The public headers, as <floe/NAME.h>.
cc_library(
    name = "headers",
    hdrs = glob(
        ["*.h"],
        exclude = ["*_access.h"],
    ),
    include_prefix = "floe",
    strip_include_prefix = "/src/api",
)

# All that an embedder links, and that the package's libraries hold.
cc_library(
    name = "api",
    visibility = ["//visibility:public"],
    deps = [
        ":builder",
        ":c_api",
        ":headers",
        ":jit",
        ":sandbox",
        ":translate",
    ],
)
