load(":libraries.bzl", "libraries")

# For tools/package.
libraries(
    name = "libraries",
    dep = "//:api",
    script = "link.sh",
    shared = "libfloe.so",
    static = "libfloe.a",
    visibility = ["//tools:__subpackages__"],
)
