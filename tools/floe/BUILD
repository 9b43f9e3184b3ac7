load("//src:rules.bzl", "cc_binary", "cc_library")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "command_line",
    srcs = ["command_line.cc"],
    hdrs = ["command_line.h"],
    deps = [
        "//src/api:translate",
        "//src/pipeline",
        "//src/sandbox",
        "//src/support",
        "//third_party:absl",
    ],
)

cc_binary(
    name = "floe",
    srcs = [
        "files.cc",
        "files.h",
        "heap.cc",
        "heap.h",
        "main.cc",
        "messages.cc",
        "messages.h",
        "run.cc",
        "run.h",
        "run_sandboxed.cc",
        "run_sandboxed.h",
    ],
    # Gold can't pack the relocations, which saves 70 KB; GNU ld lacks this feature of gold's.
    features = ["-supports_start_end_lib"],
    # The C++ library stays shared. A static one starts 0.6 ms sooner, but Abseil's use of streams
    # makes it cost 500 KB.
    linkopts = [
        "-Wl,--as-needed",
        "-fuse-ld=bfd",
        "-Wl,-O2,-z,noseparate-code,-z,pack-relative-relocs",
    ],
    deps = [
        ":command_line",
        "//src/api:jit",
        "//src/api:options",
        "//src/api:sandbox",
        "//src/api:translate",
        "//src/input",
        "//src/ir",
        "//src/jit",
        "//src/link",
        "//src/pipeline",
        "//src/support",
        "//third_party:absl",
    ],
)
