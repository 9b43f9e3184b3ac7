# Each of these is a program of its own, with its tags.
_APART = {
    "allocation_test": [
        "host",
        "replaces_new",
    ],
    "c_library_test": ["unsanitized"],
    "host_locks_test": ["unsanitized"],
    "registered_frames_test": [],
    "shortage_test": ["unsanitized"],
    "static_libgcc_test": ["unsanitized"],
}

# The host's side of exceptions is tested too.
_COPTS = ["-frtti"]

cc_library(
    name = "fixture",
    testonly = True,
    hdrs = ["jit_fixture.h"],
    deps = [
        "//src/api:jit",
        "//src/jit",
        "//tests/support:host",
        "//tests/support:shell",
        "//third_party:gtest_main",
    ],
)

cc_test(
    name = "jit_test",
    srcs = glob(
        ["*.cc"],
        exclude = [name + ".cc" for name in _APART],
    ),
    copts = _COPTS,
    # glibc counts the blocks in a thread's cache as in use, which would look like a leak.
    env = {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"},
    linkopts = ["-rdynamic"],
    tags = ["host"],
    deps = [
        ":fixture",
        "//src/api",
        "//src/ir",
    ],
)

[cc_test(
    name = name,
    srcs = [name + ".cc"],
    copts = _COPTS,
    linkopts = ["-static-libgcc"] if name == "static_libgcc_test" else [],
    tags = tags,
    deps = [":fixture"] + (["//src/api:sandbox"] if name == "host_locks_test" else []),
) for name, tags in _APART.items()]
