"""From Solana transactions to launches, transfers, trades and funding."""
