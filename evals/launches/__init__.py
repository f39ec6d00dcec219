"""Synthetic launches, and how well the launch checks judge them."""
