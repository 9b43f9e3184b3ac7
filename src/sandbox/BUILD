load("//src:rules.bzl", "cc_library")

cc_library(
    name = "guest_library",
    srcs = ["//src/sandbox/libc:embedded"],
    hdrs = ["guest_library.h"],
)

cc_library(
    name = "library_imports",
    srcs = [
        "library_imports.cc",
        "native_helpers.cc",
    ],
    hdrs = [
        "host_call.h",
        "library_imports.h",
    ],
    copts = ["-Os"],
    textual_hdrs = ["native_helpers.def"],
    deps = ["//src/sandbox/libc:host"],
)
