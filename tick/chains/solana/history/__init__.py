"""Turns Solana transactions into launches, transfers, trades and funding."""
