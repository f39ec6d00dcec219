"""The formula engine, so that the model does no arithmetic."""
