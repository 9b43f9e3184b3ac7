load("//src:layers.bzl", "visible_to_later_layers")
load("//src:rules.bzl", "cc_library")

package(default_visibility = visible_to_later_layers("bitcode"))

_HEADERS = [
    "bitstream.h",
    "first_error.h",
    "reader.h",
]

cc_library(
    name = "bitcode",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = _HEADERS,
    ),
    hdrs = _HEADERS,
    deps = [
        "//src/ir",
        "//src/ir:inline_asm",
        "//src/ir:verdicts",
        "//src/ir:verifier",
        "//src/support",
        "//src/support:process",
        "//third_party:absl",
    ],
)
