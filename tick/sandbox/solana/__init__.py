"""A local Solana: the real token programs on LiteSVM, behind a small JSON-RPC server."""
