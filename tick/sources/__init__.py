"""The HTTP transport, JSON-RPC, and one typed client for each third-party API."""
