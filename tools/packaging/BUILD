load("//src:rules.bzl", "cc_library")
load(":static_library.bzl", "static_library")

package(default_visibility = ["//tools:__subpackages__"])

cc_library(
    name = "abseil_gaps",
    srcs = ["abseil_gaps.cc"],
    deps = [
        "//src/support",
        "//third_party:absl",
    ],
)

static_library(
    name = "static",
    out = "libfloe.a",
    deps = [
        ":abseil_gaps",
        "//src/api",
    ],
)

# It is never unloaded, since threads that end and signals may call it at any time.
# On ARM32, GNU ld 2.40 stops with an internal error on the sealed object.
genrule(
    name = "shared",
    srcs = ["libfloe.a"],
    outs = ["libfloe.so"],
    cmd = "$(CC) -shared -s -o $@ -Wl,-soname,libfloe.so.0,-z,nodelete -Wl,--whole-archive $< " +
          "-Wl,--no-whole-archive,--gc-sections,--no-undefined,-Bsymbolic-functions -lstdc++ -lm " +
          "$$($(CC) -dumpmachine | sed -n 's/^arm.*/-fuse-ld=gold/p')",
    toolchains = ["@bazel_tools//tools/cpp:current_cc_toolchain"],
)

# For tools/package.
filegroup(
    name = "libraries",
    srcs = [
        "libfloe.a",
        "libfloe.so",
    ],
)

# What an embedder's Bazel links.
cc_library(
    name = "api",
    srcs = ["libfloe.a"],
    # A library that holds Floe must stay loaded, for its signal handlers and its thread.
    linkopts = ["-Wl,--gc-sections,-z,nodelete"],
    visibility = ["//visibility:public"],
    deps = [
        ":static",
        "//src/api:headers",
        "//third_party:absl",
    ],
)
