"""What each function of a contract can do, read from its code alone."""
