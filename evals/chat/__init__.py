"""Asks Tick questions, and audits what it shows."""
