"""From a chain's bytes and logs to neutral facts."""
