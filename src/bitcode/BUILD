cc_library(
    name = "bitcode",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = ["reader.h"],
    ),
    hdrs = ["reader.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//src/ir",
        "//src/support",
        "//third_party:absl",
    ],
)
