"""Reads about one wallet on an EVM chain."""
