load("//src:layers.bzl", "visible_to_later_layers")
load("//src:rules.bzl", "cc_library")

package(default_visibility = visible_to_later_layers("support"))

# What it takes to live in a host's process: its forks, stacks and exceptions.
_PROCESS = [
    "first_exception.h",
    "fork_delay.cc",
    "fork_delay.h",
    "host_exceptions.h",
    "mappings.cc",
    "mappings.h",
    "own_stack.cc",
    "own_stack.h",
    "process_lock.cc",
    "process_lock.h",
]

cc_library(
    name = "process",
    srcs = [name for name in _PROCESS if name.endswith(".cc")],
    hdrs = [name for name in _PROCESS if name.endswith(".h")],
    # Binding a symbol at its first call takes kilobytes of the caller's stack.
    copts = ["-fno-plt"],
    deps = [
        ":support",
        "//third_party:absl",
    ],
)

cc_library(
    name = "support",
    srcs = glob(
        ["*.cc"],
        exclude = _PROCESS,
    ),
    hdrs = glob(
        ["*.h"],
        exclude = _PROCESS,
    ),
    deps = [
        "//third_party:absl",
        "//third_party:llvm_adt",
    ],
)
