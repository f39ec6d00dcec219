"""What the wallet tools share."""
