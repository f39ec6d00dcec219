"""Symbolic execution of EVM bytecode. `program_of` returns a `FlowGraph` for each function.

There is no solver. Values are `terms`, and `intervals` later decides which branches are feasible.
"""
