"""Settings, and the built-in chains as data."""
