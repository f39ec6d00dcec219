"""Warnings about perps, stock tokens and swaps. They never make a stamp."""
