"""What the model, HTTP and the command line can call."""
