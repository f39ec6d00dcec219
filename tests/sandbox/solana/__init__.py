"""More scenarios, and providers' limits, for the local Solana."""
