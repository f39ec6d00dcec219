"""Measures the poisoning check."""
