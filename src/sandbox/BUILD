cc_library(
    name = "guest_library",
    srcs = ["//src/sandbox/libc:embedded"],
    hdrs = ["guest_library.h"],
)
