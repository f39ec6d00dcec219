"""Finds out whether a mint can be sold, by pricing and by simulated transfers."""
