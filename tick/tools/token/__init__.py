"""Token checks: the sale, taxes, powers, liquidity, holders and impersonation."""
