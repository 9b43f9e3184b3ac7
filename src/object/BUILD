cc_library(
    name = "object",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//visibility:public"],
    deps = [
        "//src/ir",
        "//src/support",
        "//third_party:absl",
    ],
)
