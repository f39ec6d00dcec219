"""How fast Tick is, beside agent frameworks that are given the same tools."""
