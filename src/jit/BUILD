load("//src:layers.bzl", "layer")

layer(
    name = "jit",
    # Binding a symbol at its first call takes kilobytes of what may be a coroutine's stack.
    copts = ["-fno-plt"],
    # The unwinder must find these in the executable, and so must GDB in a stripped one.
    linkopts = [
        "-ldl",
        "-Wl,--export-dynamic-symbol=_Unwind_Find_FDE",
        "-Wl,--export-dynamic-symbol=__gnu_Unwind_Find_exidx",
        "-Wl,--export-dynamic-symbol=__jit_debug_descriptor",
        "-Wl,--export-dynamic-symbol=__jit_debug_register_code",
    ],
    deps = [
        "//src/link",
        "//src/optimize",
        "//src/pipeline",
    ],
)
