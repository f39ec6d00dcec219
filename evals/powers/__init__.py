"""Measures the checks on an EVM token's powers."""
