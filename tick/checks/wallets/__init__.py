"""Checks on a wallet."""
