"""Reads who can withdraw a pool's liquidity, and whether someone has."""
