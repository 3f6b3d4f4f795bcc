"""Counting what work-groups do: the part of `clsim record --count` that prepares a program's kernels.

`optimise` compiles a kernel as a GPU's compiler would, `lowering` says what each of its instructions is on a GPU, and
`instrument` makes the kernel report to the recording layer. The layer's `count_*.c` files do the rest as it runs.
"""
