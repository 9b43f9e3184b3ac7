load("//src:layers.bzl", "visible_to_later_layers")

package(default_visibility = visible_to_later_layers("target"))

cc_library(
    name = "features",
    srcs = ["features.cc"],
    hdrs = ["features.h"],
    deps = [
        "//src/support",
        "//third_party:absl",
    ],
)

cc_library(
    name = "forms",
    srcs = [
        "form_builder.h",
        "forms.cc",
        "registers.cc",
    ],
    hdrs = [
        "forms.h",
        "frame_registers.h",
        "immediates.h",
        "registers.h",
    ],
    textual_hdrs = glob(["*.def"]),
    deps = [
        ":features",
        "//src/machine",
        "//src/support",
    ],
)
