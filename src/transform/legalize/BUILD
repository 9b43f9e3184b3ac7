package(default_visibility = ["//visibility:public"])

cc_library(
    name = "legality",
    srcs = ["legality.cc"],
    hdrs = ["legality.h"],
    deps = ["//src/ir"],
)

cc_library(
    name = "legalize",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = [
            "legality.*",
            "legalizer.h",
        ],
    ),
    hdrs = ["legalizer.h"],
    deps = [
        ":legality",
        "//src/ir",
        "//src/support",
        "//third_party:absl",
    ],
)
