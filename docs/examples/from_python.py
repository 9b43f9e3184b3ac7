"""Builds a function through Floe's C API, with nothing but ctypes, and calls it.

Usage: python3 from_python.py PREFIX/lib/libfloe.so
"""

import sys
from ctypes import (CDLL, CFUNCTYPE, POINTER, byref, c_bool, c_char_p, c_int, c_int64, c_size_t,
                    c_uint64, c_void_p)
from typing import Any

# From floe.h.
I64 = 8
ADD, MUL, LE = 0, 2, 15
Object, Handle = c_void_p, c_uint64
PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "error_message": (c_char_p, Object),
    "error_free": (None, Object),
    "module_new": (Object,),
    "module_free": (None, Object),
    "module_add_function": (Object, Object, c_char_p, c_int, POINTER(c_int), c_size_t),
    "module_declare_function": (Handle, Object, c_char_p, c_int, POINTER(c_int), c_size_t, c_bool),
    "param": (Handle, Object, c_size_t),
    "int": (Handle, Object, c_int, c_int64),
    "binary": (Handle, Object, c_int, Handle, Handle),
    "call": (Handle, Object, Handle, POINTER(Handle), c_size_t),
    "new_variable": (Handle, Object, c_int),
    "get": (Handle, Object, Handle),
    "set": (None, Object, Handle, Handle),
    "new_block": (Handle, Object, c_char_p),
    "set_block": (None, Object, Handle),
    "jump": (None, Object, Handle),
    "branch": (None, Object, Handle, Handle, Handle),
    "return": (None, Object, Handle),
    "jit_new": (Object, Object, POINTER(Object)),
    "jit_free": (None, Object),
    "jit_define": (Object, Object, c_char_p, c_void_p),
    "jit_add_module": (Object, Object, Object, POINTER(Handle)),
    "jit_lookup": (Object, Object, c_char_p, POINTER(c_void_p)),
}
IntToInt = CFUNCTYPE(c_int64, c_int64)


def load(path: str) -> CDLL:
    library = CDLL(path)
    for name, (result, *params) in PROTOTYPES.items():
        function = getattr(library, f"floe_{name}")
        function.restype, function.argtypes = result, params
    return library


def check(c: CDLL, error: int | None) -> None:
    if error is not None:
        message = c.floe_error_message(error).decode()
        c.floe_error_free(error)
        raise RuntimeError(message)


def build(c: CDLL, module: int) -> None:
    """weighted_sum(n) is the sum of i * weight(i), for i from 0 to n."""
    one_integer = (c_int * 1)(I64)
    weight = c.floe_module_declare_function(module, b"weight", I64, one_integer, 1, False)
    f = c.floe_module_add_function(module, b"weighted_sum", I64, one_integer, 1)
    counter, total = c.floe_new_variable(f, I64), c.floe_new_variable(f, I64)
    loop, done = c.floe_new_block(f, b"loop"), c.floe_new_block(f, b"done")
    c.floe_jump(f, loop)

    c.floe_set_block(f, loop)
    i = c.floe_get(f, counter)
    term = c.floe_binary(f, MUL, i, c.floe_call(f, weight, (Handle * 1)(i), 1))
    c.floe_set(f, total, c.floe_binary(f, ADD, c.floe_get(f, total), term))
    following = c.floe_binary(f, ADD, i, c.floe_int(f, I64, 1))
    c.floe_set(f, counter, following)
    c.floe_branch(f, c.floe_binary(f, LE, following, c.floe_param(f, 0)), loop, done)

    c.floe_set_block(f, done)
    c.floe_return(f, c.floe_get(f, total))


def main() -> int:
    c = load(sys.argv[1])
    jit = Object()
    check(c, c.floe_jit_new(None, byref(jit)))
    # The compiled code calls back into Python.
    weight = IntToInt(lambda i: i % 7)
    check(c, c.floe_jit_define(jit, b"weight", weight))

    module = c.floe_module_new()
    build(c, module)
    check(c, c.floe_jit_add_module(jit, module, None))
    c.floe_module_free(module)

    address = c_void_p()
    check(c, c.floe_jit_lookup(jit, b"weighted_sum", byref(address)))
    result = IntToInt(address.value or 0)(1000)
    c.floe_jit_free(jit)
    print(f"weighted_sum(1000) = {result}")
    return 0 if result == sum(i * (i % 7) for i in range(1001)) else 1


if __name__ == "__main__":
    sys.exit(main())
