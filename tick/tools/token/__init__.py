"""The token tools: `runner` reads a token (`reading`), runs `rules` and builds the `report`."""
