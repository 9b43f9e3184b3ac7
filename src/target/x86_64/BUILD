package(default_visibility = ["//visibility:public"])

cc_library(
    name = "features",
    srcs = ["features.cc"],
    hdrs = ["features.h"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "forms",
    srcs = [
        "form_builder.h",
        "forms.cc",
    ],
    hdrs = [
        "forms.h",
        "registers.h",
    ],
    textual_hdrs = [
        "forms.def",
        "integer_forms.def",
        "pseudo_forms.def",
        "sse_forms.def",
    ],
    deps = [
        ":features",
        "//src/machine",
        "//src/support",
    ],
)
