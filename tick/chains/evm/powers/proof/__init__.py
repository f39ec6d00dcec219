"""Proves candidates by simulation. `verifier` chooses the calls, and `prover` runs them."""
