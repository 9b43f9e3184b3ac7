cc_library(
    name = "support",
    hdrs = glob(["*.h"]),
    visibility = ["//visibility:public"],
    deps = [
        "//third_party:absl",
        "//third_party:llvm_adt",
    ],
)
