"""The folders of src, in order. Each may depend on those before it, and on none after it."""

load(":rules.bzl", "cc_library")

_LAYERS = [
    "support",
    "abi",
    "ir",
    "analysis",
    "input",
    "optimize",
    "lower",
    "code",
    "machine",
    "regalloc",
    "schedule",
    "target",
    "link",
    "pipeline",
    "jit",
    "sandbox",
    "api",
]

def visible_to_later_layers(layer):
    """The visibility of the libraries in src/`layer`."""
    folders = ["src/" + name for name in _LAYERS[_LAYERS.index(layer):]] + ["tests", "tools"]
    return ["//%s:__subpackages__" % folder for folder in folders]

def layer(name, srcs = [], exclude = [], deps = [], **kwargs):
    """One library of the calling folder's files, its rooms included."""
    cc_library(
        name = name,
        srcs = native.glob(["**/*.cc"], exclude = exclude) + srcs,
        hdrs = native.glob(["**/*.h"], exclude = exclude),
        textual_hdrs = native.glob(["**/*.def"], allow_empty = True),
        deps = deps + ["//third_party:absl"],
        visibility = visible_to_later_layers(native.package_name().split("/")[1]),
        **kwargs
    )
