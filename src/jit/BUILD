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
    deps = [
        "//src/ir",
        "//src/machine",
        "//src/object",
        "//src/support",
        "//src/support:process",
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
    # Binding a symbol at its first call takes kilobytes of what may be a coroutine's stack.
    copts = [
        "-Os",
        "-fno-plt",
    ],
    # The unwinder must find these in the executable, and so must GDB in a stripped one.
    linkopts = [
        "-ldl",
        "-Wl,--export-dynamic-symbol=_Unwind_Find_FDE",
        "-Wl,--export-dynamic-symbol=__gnu_Unwind_Find_exidx",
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
        "//src/support:process",
        "//third_party:absl",
    ],
)
