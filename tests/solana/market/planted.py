"""Pools written at the offsets that their makers publish, each of a coin against SOL at the
same price: 200 million tokens to 100 SOL."""

from math import isqrt

from tests.solana.market.world import PERCENT, packed, program_address
from tick.chains.solana.addresses import WRAPPED_SOL, derive, key_bytes
from tick.sandbox.solana.balances import balance_of, plant_holding, wrapped_sol
from tick.sandbox.solana.engine import SOL, new_address
from tick.sandbox.solana.minting import create_mint

TOKENS, LAMPORTS = 20 * PERCENT, 100 * SOL
LP_ISSUED = 10**12
ROOT = (isqrt(LAMPORTS * 2**128 // TOKENS), 16)
V4 = "675kPX9MHTjS2zt1qfr1NYHuzeLXfQM9H24wFSUt1Mp8"
CPMM = "CPMMoo8L3F4NbTegBCKVNunggL7H1ZpdTHKxQB5qKP1C"
CLMM = "CAMMCzo5YL8w4VFF8KVHrK22GGUsp5VTaW7grrKgrWqK"
LAUNCHLAB = "LanMV9sAd7wArD4vJFi2qDdfnVhFxYSUg6eADduJ3uj"
DLMM = "LBUZKhRxPF3XUpBCjp4YzTKgLccjZhTSDM9YuVaPwxo"
DAMM = "cpamdpZCGKUy5JxQXB4dcpGPiikHawvSWAd6mEn1sGG"
DBC = "dbcij3LWUppWqq96dh6gJWwBifmcGfLSB5D4DuSMaqN"
ORCA = "whirLbMiicVdio4qvUfM5KAg6Ct8VwpYzGff3uctyCc"
AUTHORITIES = {
    V4: "5Q544fKrFoe6tsEbD7S8EmxGTJYAKtTVhAW5Q5pge4j1",
    CPMM: "GpMZbSM2GgvTKHJirzeGfMFoaZ8UR2X7F4v8vHTvxFbL",
    LAUNCHLAB: "WLHv2UAZm6z4KyaaELi5pjdbJh6RESMva1Rnn8pJVVh",
    DAMM: "HLnpSz9h2S4hiLQ43rnSD9XkcUThA7B8hQMKmDaiTLcC",
    DBC: "FhVo3mqL8PW5pH5U2CN4XE33DokiyZnUwuGpH2hmHLuM",
}


def _plant(world, coin, program, size, kind, sides, fields, address=None, reserves=None):
    """`sides` are the offsets of the token, SOL, the token's vault and SOL's."""
    address = address or program_address()
    tokens, lamports = reserves or (TOKENS, LAMPORTS)
    owner = AUTHORITIES.get(program, address)
    plant_holding(world, coin, world.dev, balance_of(world, coin, world.dev) - tokens)
    vaults = world.vault(coin, owner, tokens), world.vault(wrapped_sol(world), owner, lamports)
    keys = zip(sides, (coin.address, WRAPPED_SOL, *vaults), strict=True)
    named = {f"at{offset}": key for offset, key in keys if offset}
    return world.plant(address, program, packed(size, kind, **named | fields))


def _config(world, program, size, **fields):
    return world.plant(new_address(), program, packed(size, **fields))


def _lp(world, holder):
    return create_mint(world, holder=holder, supply=LP_ISSUED if holder else 0).address


def raydium_v4(world, coin, lp_holder=None, reserves=None, **changes):
    """With SOL first, as many are."""
    fields = {"at0": 6, "at32": 9, "at176": 25, "at184": 10_000, "at720": LP_ISSUED}
    fields |= {"at464": _lp(world, lp_holder), **changes}
    return _plant(world, coin, V4, 752, None, (432, 400, 368, 336), fields, reserves=reserves)


def raydium_cpmm(world, coin, lp_holder=None, fee=2_500, reserves=None, **changes):
    config = derive(CPMM, b"amm_config", bytes(2))
    world.plant(config, CPMM, packed(236, at12=fee, at108=500))
    pair = sorted(map(key_bytes, (coin.address, WRAPPED_SOL)))
    address = derive(CPMM, b"pool", key_bytes(config), *pair)
    fields = {"at8": config, "at136": _lp(world, lp_holder), "at333": LP_ISSUED, **changes}
    sides = (168, 200, 72, 104)
    return _plant(world, coin, CPMM, 637, "PoolState", sides, fields, address, reserves)


def raydium_clmm(world, coin):
    fields = {"at9": _config(world, CLMM, 117, at47=(2_500, 4)), "at253": ROOT}
    return _plant(world, coin, CLMM, 1544, "PoolState", (73, 105, 137, 169), fields)


def launchlab(world, coin, **changes):
    fields = {
        "at29": 3 * TOKENS,
        "at37": 4 * TOKENS,
        "at45": LAMPORTS,
        "at53": 2 * TOKENS,
        "at61": LAMPORTS,
        "at141": _config(world, LAUNCHLAB, 371, at27=2_500),
        "at173": _config(world, LAUNCHLAB, 944, at104=10_000, at720=500),
        **changes,
    }
    address = derive(LAUNCHLAB, b"pool", key_bytes(coin.address), key_bytes(WRAPPED_SOL))
    return _plant(world, coin, LAUNCHLAB, 429, "PoolState", (205, 237, 269, 301), fields, address)


def dlmm(world, coin):
    fields = {"at8": (10_000, 2), "at76": (-3044, 4), "at80": (25, 2)}
    return _plant(world, coin, DLMM, 904, "LbPair", (88, 120, 152, 184), fields)


def damm_v2(world, coin, **changes):
    fields = {"at8": 2_500_000, "at360": (10**30, 16), "at456": ROOT, "at552": (10**30, 16)}
    return _plant(world, coin, DAMM, 1112, "Pool", (168, 200, 232, 264), fields | changes)


def dbc(world, coin, **changes):
    config = _config(world, DBC, 1048, at8=WRAPPED_SOL, at104=2_500_000, at264=2 * LAMPORTS)
    fields = {"at72": config, "at232": TOKENS, "at240": LAMPORTS, "at280": ROOT, **changes}
    return _plant(world, coin, DBC, 424, "VirtualPool", (136, None, 168, 200), fields)


def orca(world, coin, reserves=None):
    fields = {"at45": (2_500, 2), "at65": ROOT}
    return _plant(world, coin, ORCA, 653, "Whirlpool", (101, 181, 133, 213), fields, None, reserves)
