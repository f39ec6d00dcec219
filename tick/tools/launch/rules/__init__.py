"""The launch checks, each in a `NAME_check.py`, and the pure analyses that they share."""
