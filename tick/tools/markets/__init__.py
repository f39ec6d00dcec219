"""Figures and results that the market tools share."""
