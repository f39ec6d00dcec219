"""The parts of the local chains that only tests, evals and benchmarks use."""
