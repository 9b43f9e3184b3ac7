cc_test(
    name = "jit_test",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    # The host's side of exceptions is tested too.
    copts = [
        "-fexceptions",
        "-frtti",
    ],
    linkopts = ["-rdynamic"],
    tags = ["host"],
    deps = [
        "//src/api:jit",
        "//src/jit:code",
        "//tests/support:shell",
        "//third_party:gtest_main",
    ],
)
