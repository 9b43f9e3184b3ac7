load("//tools:executable_copy.bzl", "executable_copy")

# The command, as bazel-bin/floe. Wildcards skip it, since they already build the original.
executable_copy(
    name = "floe",
    src = "//tools/floe",
    tags = ["manual"],
)

# The library. Its headers are <floe/NAME.h>.
alias(
    name = "api",
    actual = "//tools/packaging:api",
    visibility = ["//visibility:public"],
)
