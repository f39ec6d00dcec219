"""A token's launch: bundled buying, the dev and wash trading. `token.runner` runs these tools."""
