"""Pure functions from facts to a Check, one a file."""
