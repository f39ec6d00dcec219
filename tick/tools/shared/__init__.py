"""What several features use: finding a token, prices and the funding graph."""
