"""What the token tools share: one path from an address to a result."""
