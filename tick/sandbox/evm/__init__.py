"""A local EVM chain: anvil, Uniswap's own contracts and example tokens."""
