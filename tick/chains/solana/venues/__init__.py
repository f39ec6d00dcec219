"""Pools and launch curves, one venue a file."""
