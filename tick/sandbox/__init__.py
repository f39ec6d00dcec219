"""The local chains and example tokens of `tick demo`. Tests extend them in tests/sandbox."""
