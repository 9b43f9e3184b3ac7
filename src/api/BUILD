load("//src:layers.bzl", "visible_to_later_layers")
load("//src:rules.bzl", "cc_library")

package(default_visibility = visible_to_later_layers("api"))

# The library is the C API, and its sources are here. The C++ API is all in its headers.
cc_library(
    name = "errors",
    srcs = ["errors.cc"],
    hdrs = [
        "errors_access.h",
        "floe.h",
        "floe_binding.h",
        "floe_sandbox.h",
        "inline/abi.h",
        "inline/binding.h",
    ],
    deps = [
        "//src/support",
        "//third_party:absl",
    ],
)

cc_library(
    name = "options",
    srcs = ["options.cc"],
    hdrs = [
        "inline/options.h",
        "options.h",
        "options_access.h",
    ],
    deps = [
        ":errors",
        "//src/pipeline",
        "//third_party:absl",
    ],
)

cc_library(
    name = "translate",
    srcs = ["translate.cc"],
    hdrs = [
        "inline/translate.h",
        "translate.h",
    ],
    deps = [
        ":errors",
        ":options",
        "//src/input",
        "//src/link",
        "//src/pipeline",
        "//src/support",
        "//third_party:absl",
    ],
)

cc_library(
    name = "builder",
    srcs = ["builder.cc"],
    hdrs = [
        "builder.h",
        "builder_access.h",
        "builder_types.h",  # A link to src/input/builder, which gives the types their meaning.
        "inline/builder.h",
    ],
    deps = [
        ":errors",
        "//src/input",
        "//third_party:absl",
    ],
)

cc_library(
    name = "jit",
    srcs = [
        "jit.cc",
        "jit_access.h",
        "jit_built.cc",
    ],
    hdrs = [
        "inline/jit.h",
        "jit.h",
    ],
    deps = [
        ":builder",
        ":errors",
        ":options",
        "//src/input",
        "//src/jit",
        "//src/link",
        "//src/pipeline",
        "//third_party:absl",
    ],
)

cc_library(
    name = "sandbox",
    srcs = [
        "sandbox.cc",
        "sandbox_access.h",
        "sandbox_options.cc",
    ],
    hdrs = [
        "inline/sandbox.h",
        "sandbox.h",
    ],
    deps = [
        ":errors",
        ":options",
        "//src/sandbox",
        "//src/support",
        "//third_party:absl",
    ],
)

# The public headers, as <floe/NAME.h>.
cc_library(
    name = "headers",
    hdrs = glob(
        ["**/*.h"],
        exclude = ["*_access.h"],
    ),
    include_prefix = "floe",
    strip_include_prefix = "/src/api",
)

# All that the package's libraries hold.
cc_library(
    name = "api",
    deps = [
        ":builder",
        ":headers",
        ":jit",
        ":sandbox",
        ":translate",
    ],
)
