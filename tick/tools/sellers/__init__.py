"""What the seller and agent tools share."""
