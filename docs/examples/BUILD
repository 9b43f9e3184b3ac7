# Each example checks its own results. tools/test-package runs from_python.py.
[cc_test(
    name = name,
    srcs = [name + ".cc"],
    deps = ["//:api"],
) for name in [
    "expression",
    "filter",
]]
