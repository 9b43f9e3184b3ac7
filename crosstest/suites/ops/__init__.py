"""Each operation on each type over edge values, compiled by Floe and by llc and compared.

The generators yield Operations, each a small function of LLVM IR with rows of input. A family's
operations on one type make one module. driver.c loads both builds of it, and compares them.
"""
