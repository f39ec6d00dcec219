"""Chart JSON, from a tool result and nothing else."""
