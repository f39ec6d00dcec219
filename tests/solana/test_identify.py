from hashlib import sha256

import pytest

from tests.sandbox.solana.extensions import transfer_fee
from tests.support.environment import local_settings, reference
from tests.support.solana import (
    Node,
    account_data,
    plant_recorded,
    recording,
    solana_config,
    token_risk,
)
from tick.chains.solana.addresses import CLOCK_SYSVAR, TOKEN_PROGRAM, key_bytes
from tick.chains.solana.venues import pump_curve
from tick.domain.errors import InputError
from tick.sandbox.solana.engine import new_address
from tick.sandbox.solana.minting import create_mint
from tick.tools.toolbox import Toolbox

pytestmark = pytest.mark.anyio
SOL = "So11111111111111111111111111111111111111112"
USDC = "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v"
RAYDIUM_V4 = "675kPX9MHTjS2zt1qfr1NYHuzeLXfQM9H24wFSUt1Mp8"
CPMM = "CPMMoo8L3F4NbTegBCKVNunggL7H1ZpdTHKxQB5qKP1C"
DBC = "dbcij3LWUppWqq96dh6gJWwBifmcGfLSB5D4DuSMaqN"
DAMM_V2 = "cpamdpZCGKUy5JxQXB4dcpGPiikHawvSWAd6mEn1sGG"


def plant_pool(sandbox, program, tag, size, mints):
    data = bytearray(bytes.fromhex(tag).ljust(size, b"\0"))
    for offset, mint in mints.items():
        data[offset : offset + 32] = key_bytes(mint)
    return sandbox.plant(new_address(), program, bytes(data))


async def token_of(address):
    return (await token_risk(address)).subject.address


async def refused(address):
    with pytest.raises(InputError) as error:
        await token_risk(address)
    return error.value


@pytest.mark.parametrize("extensions", [(), (transfer_fee(1),)])
async def test_a_token_account_leads_to_its_mint(sandbox, dev, extensions):
    coin = create_mint(sandbox, *extensions, holder=dev, names=("Coin", "COIN"))
    result = await token_risk(coin.account_of(dev))
    assert (result.subject.address, result.subject.name) == (coin.address, "COIN")
    assert "is a token account" in str(result.notes[0])


@pytest.mark.parametrize(
    ("name", "owner", "token"),
    [
        ("raydium_v4_pool_sol_usdc", RAYDIUM_V4, SOL),
        ("raydium_cpmm_pool", CPMM, "oHo3ssTsm9bxtegyRMpYsvASVGQAF2SYqeX1JjJWXRA"),
        ("raydium_clmm_pool", None, "4kzLMxfMZVf6UztzjMcAmyLfBYgFcr9FfpwusrqgEjiH"),
        ("meteora_dlmm_pair", None, "FzytSxQv6nBgH3dByVJtgMVg6rANTZaZPzU6dcRbpump"),
        ("orca_whirlpool", None, "DzkKGBw4njGApBJ4Bd2csCpm4rsdgEmkgivR7XZvENPv"),
    ],
)
async def test_a_recorded_pool_leads_to_its_token(name, owner, token):
    assert await token_of(plant_recorded(name, owner=owner)) == token


async def test_recorded_pumpswap_pools_and_vaults_lead_to_their_coins(sandbox):
    accounts = recording("accounts/pumpswap_pool_with_vaults_and_mints")["accounts"]
    at = {e["role"]: sandbox.plant(e["address"], e["owner"], account_data(e)) for e in accounts}
    assert await token_of(at["pool"]) == await token_of(at["base_vault"]) == at["base_mint"]

    graduate = reference("solana-data/recorded/pump_graduated_pool")
    pool = graduate["accounts"][graduate["pool"]]
    quoted_in_a_coin = account_data(pool).replace(key_bytes(SOL), key_bytes(new_address()))
    for data in (account_data(pool), quoted_in_a_coin):
        assert await token_of(sandbox.plant(new_address(), pool["owner"], data)) == graduate["mint"]


@pytest.mark.parametrize(
    ("name", "extensions"),
    [("pumpfun_bonding_curve_2025", ()), ("pumpfun_bonding_curve_2026", (transfer_fee(0),))],
)
async def test_a_pump_curve_leads_to_its_own_coin_and_not_a_gift(sandbox, name, extensions):
    coin = create_mint(sandbox, *extensions)
    curve = plant_recorded(name, at=pump_curve.curve_address(coin.address))
    create_mint(sandbox, holder=curve)
    assert "token could not be found" in str((await token_risk(curve)).headline)
    sandbox.send(coin.open_account(curve, sandbox.payer))
    assert await token_of(curve) == coin.address


@pytest.mark.parametrize("name", ["creator_rewritten", "mayhem_short_reserves"])
async def test_a_curve_at_its_recorded_address(sandbox, name):
    file = reference(f"solana-data/recorded/pump_curve_{name}")
    account = file["curve_account"]
    curve = sandbox.plant(file["bonding_curve"], account["owner"], account_data(account))
    holding = (key_bytes(file["mint"]) + key_bytes(curve)).ljust(108, b"\0") + b"\x01"
    sandbox.plant(new_address(), TOKEN_PROGRAM, holding.ljust(165, b"\0"))
    assert await token_of(curve) == file["mint"]


@pytest.mark.parametrize(
    ("program", "tag", "size", "offsets"),
    [
        ("LanMV9sAd7wArD4vJFi2qDdfnVhFxYSUg6eADduJ3uj", "f7ede3f5d7c3de46", 429, (205, 237)),
        ("Eo7WjKq67rjJQSZxS6z3YkapzY3eMj6Xy8X5EQVn5UaB", "f19a6d0411b16dbc", 944, (40, 72)),
        ("pAMMBay6oceH9fJKBRHGP5D4bD4sWpmSwMn52FMfXEA", "f19a6d0411b16dbc", 211, (75, 43)),
        (DAMM_V2, "f19a6d0411b16dbc", 1112, (200, 168)),
        (DBC, "d5e005d16245775c", 424, (136,)),
        (DBC, sha256(b"account:TransferHookPool").hexdigest()[:16], 424, (136,)),
    ],
)
async def test_a_pool_built_from_its_published_layout(sandbox, program, tag, size, offsets):
    mint = create_mint(sandbox).address
    mints = dict(zip(offsets, (mint, SOL), strict=False))
    assert await token_of(plant_pool(sandbox, program, tag, size, mints)) == mint
    for lookalike in [(new_address(), tag, size), (program, "00" * 8, size)]:
        assert (await refused(plant_pool(sandbox, *lookalike, mints))).code == "not_a_token"


async def test_a_pool_of_two_coins_asks_which(sandbox):
    mints = {168: new_address(), 200: new_address()}
    error = await refused(plant_pool(sandbox, DAMM_V2, "f19a6d0411b16dbc", 1112, mints))
    assert [token for _, token in error.candidates] == list(mints.values())


async def test_what_is_no_token_is_named(dev):
    for address, words in [
        (dev, "is a wallet"),
        (TOKEN_PROGRAM, "program account"),
        (CLOCK_SYSVAR, "program account"),
        (new_address(), "no token or other account"),
    ]:
        assert words in str(await refused(address))


async def test_round_trips_and_freshness(sandbox, dev):
    node = Node()
    plain = create_mint(sandbox, transfer_fee(5), names=("Coin", "COIN"))
    controlled = create_mint(sandbox, mint_authority=dev, freeze_authority=new_address())
    async with Toolbox(local_settings(solana_config()), node) as toolbox:
        for coin, requests in [(plain, 1), (controlled, 2), (controlled, 2)]:
            node.calls.clear()
            result = await toolbox.run("token_risk", {"address": coin.address})
            reads = [c["params"] for c in node.calls if c["method"] == "getMultipleAccounts"]
            assert sum(coin.address in keys or dev in keys for keys, _ in reads) == requests
            options = {(config["encoding"], config["commitment"]) for _, config in reads}
            assert options == {("base64", "confirmed")}
            source = result.figures["supply"].source
            assert source.block == sandbox.clock.slot
            assert source.time.timestamp() == sandbox.clock.unix_timestamp
            sandbox.advance(10)
