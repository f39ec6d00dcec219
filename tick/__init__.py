"""Tick tells people and agents whether a crypto token is dangerous."""
