load("//src:rules.bzl", "cc_library")

package(default_visibility = ["//src/sandbox:__pkg__"])

cc_library(
    name = "host",
    hdrs = ["host.h"],
    textual_hdrs = ["maths.def"],
)

# The definition of GuestLibraryBitcode().
genrule(
    name = "embedded",
    srcs = glob([
        "*.c",
        "*.def",
        "*.h",
    ]),
    outs = ["guest_library.cc"],
    cmd = "$(location build.sh) $$(printf '%s\\n' $(SRCS) | grep '[.]c$$') >$@",
    tools = ["build.sh"],
)
