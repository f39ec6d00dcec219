"""x402 sellers and ERC-8004 agents on the local chains."""
