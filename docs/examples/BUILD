# Each example checks its own results. tools/test-package runs from_python.py.
[cc_test(
    name = name,
    srcs = [name + ".cc"],
    deps = ["//:api"],
) for name in [
    "expression",
    "filter",
]]

cc_binary(
    name = "sandboxed_decoder",
    srcs = ["sandboxed_decoder.cc"],
    deps = ["//:api"],
)

sh_test(
    name = "sandboxed_decoder_test",
    srcs = ["sandboxed_decoder_test.sh"],
    args = [
        "$(location sandboxed_decoder)",
        "$(location image_decoder.c)",
    ],
    data = [
        "image_decoder.c",
        ":sandboxed_decoder",
    ],
)
