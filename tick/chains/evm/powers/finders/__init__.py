"""Each module finds the candidates for one kind of power. `search` runs them all."""
