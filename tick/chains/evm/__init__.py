"""Reads EVM chains. Start at `reader.py`."""
