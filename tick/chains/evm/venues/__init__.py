"""The exchanges and launchpads that Tick reads on EVM chains.

A venue is one module that is named after its `kind` in the configuration and sets `VENUE` to a
subclass of `venue.Venue`. `pancakeswap_v3.py` is the smallest example.
"""
