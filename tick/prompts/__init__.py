"""The model's instructions, as text files."""
