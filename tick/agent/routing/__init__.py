"""What kind of message it is, and what to look up before any model is asked."""
