"""Who goes first among Solana's calls."""

from tick.sources.limiter import Priority

Lane = Priority
