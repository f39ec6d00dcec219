"""The token checks, each in a `NAME_check.py`. They are pure functions of `TokenFacts`."""
