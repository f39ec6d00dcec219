"""A local Solana: the real token programs behind a small JSON-RPC and Helius front."""
