"""Measurements of Tick, each a command."""
