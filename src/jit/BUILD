load("//src:layers.bzl", "visible_to_later_layers")
load("//src:rules.bzl", "cc_library")

package(default_visibility = visible_to_later_layers("jit"))

# What the sandbox shares with the JIT.
_CODE = [
    "code_block.cc",
    "code_block.h",
    "host.h",
    "host_arm32.cc",
    "host_x86_64.cc",
    "pages.cc",
    "pages.h",
]

cc_library(
    name = "code",
    srcs = [name for name in _CODE if name.endswith(".cc")],
    hdrs = [name for name in _CODE if name.endswith(".h")],
    copts = ["-Os"],
    # ARM32's unwinder must find this in the executable.
    linkopts = [
        "-ldl",
        "-Wl,--export-dynamic-symbol=__gnu_Unwind_Find_exidx",
    ],
    deps = [
        "//src/ir",
        "//src/machine",
        "//src/object",
        "//src/support",
        "//src/target/arm32",
        "//src/target/x86_64",
        "//third_party:absl",
    ],
)

cc_library(
    name = "jit",
    srcs = glob(
        ["*.cc"],
        exclude = _CODE,
    ),
    hdrs = glob(
        ["*.h"],
        exclude = _CODE,
    ),
    copts = ["-Os"],
    # GDB must find these in a stripped executable too.
    linkopts = [
        "-Wl,--export-dynamic-symbol=__jit_debug_descriptor",
        "-Wl,--export-dynamic-symbol=__jit_debug_register_code",
    ],
    deps = [
        ":code",
        "//src/analysis",
        "//src/ir",
        "//src/machine",
        "//src/object",
        "//src/pipeline",
        "//src/support",
        "//third_party:absl",
    ],
)
