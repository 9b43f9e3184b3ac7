"""The folders of src, in order. Each may depend on those before it, and on none after it."""

_LAYERS = [
    "support",
    "ir",
    "bitcode",
    "analysis",
    "transform",
    "object",
    "machine",
    "regalloc",
    "schedule",
    "target",
    "pipeline",
    "builder",
    "jit",
    "sandbox",
    "api",
]

def visible_to_later_layers(layer):
    """The visibility of the libraries in src/`layer`."""
    folders = ["src/" + name for name in _LAYERS[_LAYERS.index(layer):]] + ["tests", "tools"]
    return ["//%s:__subpackages__" % folder for folder in folders]
