package(default_visibility = ["//visibility:public"])

cc_library(
    name = "transform",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//src/analysis",
        "//src/ir",
    ],
)
