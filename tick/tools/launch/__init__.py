"""Launch checks: linked wallets, bundles, the dev and wash trading."""
