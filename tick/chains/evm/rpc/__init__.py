"""Typed clients for an EVM node's state, logs and records, and for Blockscout."""
