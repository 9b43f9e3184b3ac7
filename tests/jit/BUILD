cc_test(
    name = "jit_test",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    # The host's side of exceptions is tested too.
    copts = ["-frtti"],
    # glibc counts the blocks in a thread's cache as in use, which would look like a leak.
    env = {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"},
    linkopts = ["-rdynamic"],
    tags = ["host"],
    deps = [
        "//src/api:jit",
        "//src/jit:code",
        "//tests/support:shell",
        "//third_party:gtest_main",
    ],
)
