"""Buys and sells a token in a read-only simulation."""
