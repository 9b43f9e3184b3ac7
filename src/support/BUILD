load("//src:layers.bzl", "visible_to_later_layers")
load("//src:rules.bzl", "cc_library", "link_only")

package(default_visibility = visible_to_later_layers("support"))

# What it takes to live in a host's process: its forks, stacks and exceptions.
_PROCESS = [
    "first_exception.h",
    "mappings.cc",
    "mappings.h",
    "own_stack.cc",
    "own_stack.h",
    "process_lock.h",
]

_FORKS = [
    "fork_delay.cc",
    "fork_delay.h",
    "process_lock.cc",
]

cc_library(
    name = "forks",
    srcs = _FORKS + ["process_lock.h"],
    hdrs = ["fork_delay.h"],
    copts = ["-fno-plt"],
    deps = ["//third_party:absl"],
)

link_only(
    name = "forks_code",
    library = ":forks",
)

cc_library(
    name = "process",
    srcs = [name for name in _PROCESS if name.endswith(".cc")],
    hdrs = [name for name in _PROCESS if name.endswith(".h")],
    # Binding a symbol at its first call takes kilobytes of the caller's stack.
    copts = ["-fno-plt"],
    deps = [
        ":forks_code",
        ":support",
        "//third_party:absl",
    ],
)

cc_library(
    name = "support",
    srcs = glob(
        ["*.cc"],
        exclude = _PROCESS + _FORKS,
    ),
    hdrs = glob(
        ["*.h"],
        exclude = _PROCESS + _FORKS,
    ),
    deps = [
        "//third_party:absl",
        "//third_party:llvm_adt",
    ],
)
