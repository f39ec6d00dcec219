"""The thresholds of the seller and agent checks."""

FEWEST_PAYERS = 10
"""Fewer are too easily one person's wallets, or friends."""
MOST_TEST_WALLETS = 3
"""A developer tries a service from a wallet or a few, and funds them without disguise."""
PUBLIC_PAYEES = 25
"""A wallet that pays this many who are no payers of the seller deals with the public."""
