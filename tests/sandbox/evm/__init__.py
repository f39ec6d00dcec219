"""More venues, trap tokens, public endpoints' limits and an indexer for the local EVM chain."""
