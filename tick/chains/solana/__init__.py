"""Reads tokens, wallets and payments on Solana. `reader.SolanaReader` is the entry point."""
