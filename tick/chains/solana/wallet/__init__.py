"""Reads about one wallet on Solana."""
