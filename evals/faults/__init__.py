"""Token checks while each upstream fails in each way."""
