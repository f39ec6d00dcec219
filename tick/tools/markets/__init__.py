"""Swap quotes, Hyperliquid perps and tokenized stocks."""
