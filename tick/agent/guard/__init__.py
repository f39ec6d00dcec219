"""Everything that a model writes passes through here before anyone sees it."""
