"""Reads logs over any block range, within a budget and the limits that nodes impose.

`reader.log_reader` is the entry point, and `query` has its argument and result types.
"""
