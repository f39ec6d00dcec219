"""Addresses, links and secrets in text as people paste it."""
