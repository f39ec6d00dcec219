"""Pools and launch curves. A module that defines `VENUE` is found by `catalog`."""
