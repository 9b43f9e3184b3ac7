load("//src:layers.bzl", "visible_to_later_layers")
load("//src:rules.bzl", "cc_library")

cc_library(
    name = "guest_library",
    srcs = ["//src/sandbox/libc:embedded"],
    hdrs = ["guest_library.h"],
    visibility = visible_to_later_layers("sandbox"),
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

cc_library(
    name = "sandbox",
    srcs = [
        "arguments.cc",
        "arguments.h",
        "confine.cc",
        "confine.h",
        "editor.cc",
        "editor.h",
        "guest_stack.cc",
        "guest_stack.h",
        "image.cc",
        "instance.cc",
        "linker.cc",
        "linker.h",
        "outcome.cc",
        "reservation.cc",
        "signals.cc",
        "signals.h",
        "signatures.cc",
        "sources.cc",
        "sources.h",
        "transfer_arm32.cc",
        "transfer_x86_64.cc",
        "watchdog.cc",
    ],
    hdrs = [
        "image.h",
        "instance.h",
        "layout.h",
        "outcome.h",
        "program.h",
        "reservation.h",
        "signatures.h",
        "transfer.h",
        "watchdog.h",
    ],
    copts = ["-Os"],
    linkopts = ["-pthread"],
    visibility = visible_to_later_layers("sandbox"),
    deps = [
        ":guest_library",
        ":library_imports",
        "//src/analysis:verifier",
        "//src/bitcode",
        "//src/ir",
        "//src/ir:inline_asm",
        "//src/jit:code",
        "//src/machine",
        "//src/object",
        "//src/pipeline",
        "//src/support",
        "//src/support:process",
        "//third_party:absl",
    ],
)
