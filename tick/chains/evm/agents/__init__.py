"""The ERC-8004 registries."""
