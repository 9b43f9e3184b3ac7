package(default_visibility = ["//src/sandbox:__pkg__"])

cc_library(
    name = "host",
    hdrs = ["host.h"],
)

# The definition of GuestLibraryBitcode().
genrule(
    name = "embedded",
    srcs = glob([
        "*.c",
        "*.h",
    ]),
    outs = ["guest_library.cc"],
    cmd = "$(location build.sh) $$(printf '%s\\n' $(SRCS) | grep '[.]c$$') >$@",
    tools = ["build.sh"],
)
