"""Rules over what a wallet did."""
