"""Reads about a wallet, on any chain."""
