package(default_visibility = ["//visibility:public"])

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
