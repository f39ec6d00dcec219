"""Rules on x402 sellers and the agents behind them."""
