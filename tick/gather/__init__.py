"""Reads that tools share, on any chain."""
