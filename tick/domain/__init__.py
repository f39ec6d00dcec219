"""Plain types: facts read from a chain, and the evidence made from them."""
