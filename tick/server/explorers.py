"""Where a reader can see an address or a block for themselves."""

from tick.config.chain import Chain

# By name and id together: a test network under a built-in name has no page on these sites.
_SITES = {
    ("solana", None): "solscan.io",
    ("robinhood", 4663): "robinhoodchain.blockscout.com",
    ("ethereum", 1): "etherscan.io",
    ("base", 8453): "basescan.org",
    ("arbitrum", 42161): "arbiscan.io",
    ("bnb", 56): "bscscan.com",
}


def explorer(chain: Chain) -> dict[str, str] | None:
    """The site's name, and what goes before an address, a block's number and a transaction's id."""
    if (site := _SITES.get((chain.name, chain.chain_id))) is None:
        return None
    address = "account" if chain.family == "solana" else "address"
    return {
        "site": site,
        "address": f"https://{site}/{address}/",
        "block": f"https://{site}/block/",
        "transaction": f"https://{site}/tx/",
    }
