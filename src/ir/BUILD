package(default_visibility = ["//visibility:public"])

cc_library(
    name = "ir",
    srcs = ["cfg.cc"],
    hdrs = [
        "attributes.h",
        "cfg.h",
        "inst.h",
        "limits.h",
        "module.h",
        "symbol.h",
        "type.h",
    ],
    textual_hdrs = ["ops.def"],
    deps = ["//src/support"],
)
