"""Tokens to plant, one file for each area."""
