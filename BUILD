load("//tools:executable_copy.bzl", "executable_copy")

# The command, as bazel-bin/floe. Wildcards skip it, since they already build the original.
executable_copy(
    name = "floe",
    src = "//tools/floe",
    tags = ["manual"],
)
