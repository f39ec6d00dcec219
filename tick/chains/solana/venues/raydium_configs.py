"""Raydium's newer programs have one pool for each pair and numbered fee configuration."""

from functools import cache

from tick.chains.solana.addresses import derive, key_bytes
from tick.chains.solana.venues.venue import in_order

_USUAL_CONFIGS = 6


@cache
def config_address(program: str, index: int) -> str:
    return derive(program, b"amm_config", index.to_bytes(2, "big"))


def usual_pools(program: str, token: str, quote: str) -> list[str]:
    pair = in_order(token, quote)
    return [
        derive(program, b"pool", key_bytes(config_address(program, index)), *pair)
        for index in range(_USUAL_CONFIGS)
    ]
