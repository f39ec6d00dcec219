"""Typed clients for a Solana node, and for Helius's own methods."""
