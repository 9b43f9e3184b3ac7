package(default_visibility = ["//visibility:public"])

cc_library(
    name = "command_line",
    srcs = ["command_line.cc"],
    hdrs = ["command_line.h"],
    deps = [
        "//src/pipeline",
        "//src/support",
        "//third_party:absl",
    ],
)

cc_binary(
    name = "floe",
    srcs = [
        "files.cc",
        "files.h",
        "main.cc",
    ],
    # Loading the shared C++ library would take longer than compiling a small module.
    linkopts = [
        "-l:libstdc++.a",
        "-Wl,--as-needed",
    ],
    deps = [
        ":command_line",
        "//src/pipeline",
        "//src/support",
        "//third_party:absl",
    ],
)
