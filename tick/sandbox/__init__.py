"""Local chains with planted scenarios, for the demo and the tests."""
