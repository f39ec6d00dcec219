"""Mainnet's own pools and trades."""

import struct
from base64 import b64decode
from decimal import Decimal

import pytest
from base58 import b58decode
from solders.pubkey import Pubkey

from tests.solana.market import planted
from tests.solana.market.world import packed, program_address
from tests.support.environment import reference
from tests.support.solana import account_data, recording
from tick.chains.solana.addresses import TOKEN_PROGRAM, USDC, WRAPPED_SOL
from tick.chains.solana.venues import pump_curve, pumpswap
from tick.domain.quote import NATIVE
from tick.domain.unread import UnreadableError
from tick.sandbox.solana.balances import known_coin, plant_holding, wrapped_sol
from tick.sandbox.solana.engine import SOL, new_address
from tick.sandbox.solana.pump import plant_fees

pytestmark = pytest.mark.anyio
TRADE_EVENT = bytes.fromhex("bddb7fd34ee661ee")


def key_at(data, offset):
    return str(Pubkey(data[offset : offset + 32]))


def plant_curve(world, mint, data):
    known_coin(world, mint, 6)
    world.plant(pump_curve.curve_address(mint), pump_curve.PROGRAM, data)
    return mint


def curve_bytes(tokens, lamports, real_tokens, real_lamports, **more):
    reserves = {"at8": tokens, "at16": lamports, "at24": real_tokens, "at32": real_lamports}
    return packed(151, "BondingCurve", **reserves, **more)


def trade_events(name):
    file = recording(f"transactions/pumpfun/{name}")
    meta = (file[0] if isinstance(file, list) else file.get("result", file))["meta"]
    calls = [call for group in meta["innerInstructions"] for call in group["instructions"]]
    inner = [b58decode(call["data"])[8:] for call in calls if "data" in call]
    logs = [line for line in meta["logMessages"] if line.startswith("Program data: ")]
    found = dict.fromkeys([*inner, *(b64decode(line[14:]) for line in logs)])
    return [event for event in found if event.startswith(TRADE_EVENT)]


@pytest.mark.parametrize(
    ("name", "paid"), [("sell_0", 37_437_283_903), ("photon_sell", 1_667_803_326)]
)
async def test_recorded_curve_sales_to_the_lamport(world, name, paid):
    event = trade_events(name)[0]
    gross, tokens = struct.unpack_from("<2Q", event, 40)
    lamports_after, tokens_after = struct.unpack_from("<2Q", event, 97)
    state = curve_bytes(tokens_after - tokens, lamports_after + gross, 10**14, gross)
    mint = plant_curve(world, new_address(), state)
    plant_fees(world, pump_curve.PROGRAM, [(0, (0, 0, 0))])
    assert (await world.quote(mint, NATIVE, tokens)).amount_out == gross
    # The fee of the time was a hundredth, rounded down.
    assert paid in (gross, gross - gross // 100)


@pytest.mark.parametrize(
    "name", ["buy_0", "buy_1", "photon_buy_0", "four_wallet_buy_in_one_tx", "photon_buy_1"]
)
async def test_recorded_curve_buys_cost_the_least_that_buys_as_much(world, name):
    """The one recording left out is the mayhem agent's buy, which resets the reserves."""
    plant_fees(world, pump_curve.PROGRAM, [(0, (0, 0, 0))])
    events = trade_events(name)
    assert events
    for event in events:
        cost, tokens = struct.unpack_from("<2Q", event, 40)
        lamports_after, tokens_after = struct.unpack_from("<2Q", event, 97)
        state = curve_bytes(tokens_after + tokens, lamports_after - cost, 8 * 10**14, 0)
        mint = plant_curve(world, new_address(), state)
        # The program keeps back one lamport of what is offered.
        short, enough = [(await world.quote(NATIVE, mint, cost + n)).amount_out for n in (0, 1)]
        assert short <= tokens <= enough


async def test_the_recorded_mayhem_sale_and_the_one_that_reverted(world):
    file = reference("solana-data/recorded/pump_curve_mayhem_short_reserves")
    sale, before = file["last_sell"], file["last_sell"]["reserves_before"]
    state = curve_bytes(
        before["virtual_token_reserves"],
        before["virtual_sol_reserves"],
        10**14,
        before["real_sol_reserves"],
        at49=new_address(),
    )
    earlier = plant_curve(world, new_address(), state)
    quote = await world.quote(earlier, NATIVE, sale["token_amount"])
    assert quote.amount_out == sale["seller_lamports_change"] + sale["transaction_fee"]

    mint = plant_curve(world, file["mint"], account_data(file["curve_account"]))
    with pytest.raises(UnreadableError):
        await world.quote(mint, NATIVE, file["reverted_sells"][0]["amount"])
    (pool,) = (await world.read(mint, "liquidity")).pools
    assert pool.usd == 2 * 150 * Decimal(3_591_306) / SOL


async def test_the_recorded_pumpswap_sale_to_the_lamport(world):
    file = reference("solana-data/recorded/pump_graduated_pool")
    event = b64decode(file["sell_event_log"].removeprefix("Program data: "))
    tokens, *reserves = struct.unpack_from("<Q24x2Q", event, 16)
    mint = known_coin(world, file["mint"], 6).address
    world.plant(mint, TOKEN_PROGRAM, packed(82, at36=10**15, at44=(6, 1), at45=(1, 1)))
    for address, entry in file["accounts"].items():
        data = account_data(entry)
        if entry["owner"].startswith("Token"):
            reserve = reserves[key_at(data, 0) == WRAPPED_SOL]
            data = data[:64] + struct.pack("<Q", reserve) + data[72:]
        world.plant(address, entry["owner"], data)
    tiers = [(0, (2, 93, 30)), (420 * SOL, (20, 5, 95)), (1470 * SOL, (20, 5, 90))]
    plant_fees(world, pumpswap.PROGRAM, tiers)
    assert (await world.quote(mint, NATIVE, tokens)).amount_out == 608_432_237
    (pool,) = (await world.read(mint, "liquidity")).pools
    # The virtual reserve sets the price, and nobody can take it out.
    assert (pool.address, pool.usd) == (file["pool"], 2 * 150 * Decimal(reserves[1]) / SOL)
    assert not pool.removed


async def test_the_recorded_pumpswap_pool_with_its_vaults(world):
    file = recording("accounts/pumpswap_pool_with_vaults_and_mints")
    roles = {entry["role"]: entry for entry in file["accounts"]}
    for entry in roles.values():
        world.plant(entry["address"], entry["owner"], account_data(entry))
    (pool,) = (await world.read(roles["base_mint"]["address"], "liquidity")).pools
    held = struct.unpack_from("<Q", account_data(roles["base_vault"]), 64)[0]
    assert (pool.address, pool.token_reserve, pool.quote) == (file["pool"], held, WRAPPED_SOL)


@pytest.mark.parametrize("year", [2025, 2026, "creator_rewritten"])
async def test_recorded_curves(world, year):
    if isinstance(year, int):
        file = recording(f"accounts/pumpfun_bonding_curve_{year}")
        data = account_data(file["result"]["value"] if "result" in file else file)
    else:
        data = account_data(reference(f"solana-data/recorded/pump_curve_{year}")["curve_account"])
    liquidity = await world.read(plant_curve(world, new_address(), data), "liquidity")
    tokens, lamports = struct.unpack_from("<2Q", data, 8)
    assert [pool.venue for pool in liquidity.pools] == ["pump.fun"]
    assert float(liquidity.price_usd) == pytest.approx(150 * lamports / tokens / 1000)


@pytest.mark.parametrize(
    ("name", "program", "offsets", "token", "price", "fee"),
    [
        ("raydium_v4_pool_sol_usdc", planted.V4, (400, 432, 336, 368), 0, 1, "0.25"),
        ("raydium_cpmm_pool", planted.CPMM, (168, 200, 72, 104), 0, 1, "0.25"),
        ("raydium_clmm_pool", planted.CLMM, (73, 105, 137, 169), 1, 1 / 1232.18211, "0.25"),
        ("meteora_dlmm_pair", planted.DLMM, (88, 120, 152, 184), 0, 1.008**-1054, "5"),
        ("orca_whirlpool", planted.ORCA, (101, 181, 133, 213), 1, 1.0001**-223338, "1"),
    ],
)
async def test_recorded_pools(world, name, program, offsets, token, price, fee):
    """Their vaults and fee settings were not recorded, so those are made up."""
    file = recording(f"accounts/{name}")
    data = account_data(file)
    address = world.plant(file.get("address") or program_address(), program, data)
    keys = [key_at(data, offset) for offset in offsets]
    for mint, vault in zip(keys[:2], keys[2:], strict=True):
        coin = wrapped_sol(world) if mint == WRAPPED_SOL else known_coin(world, mint, 6)
        plant_holding(world, coin, planted.AUTHORITIES.get(program, address), 10**18, vault)
    if program in (planted.CPMM, planted.CLMM):
        config = packed(236, at12=2_500, at47=(2_500, 4))
        world.plant(key_at(data, 8 if program == planted.CPMM else 9), program, config)
    mint, quote = keys[token], keys[1 - token]
    liquidity = await world.read(mint, "liquidity")
    (pool,) = liquidity.pools
    assert (pool.address, pool.quote, pool.fee) == (address, quote, Decimal(fee))
    dollars = (1e-6 if quote == USDC else 150e-9) * (10**9 if mint == WRAPPED_SOL else 10**6)
    assert float(liquidity.price_usd) == pytest.approx(price * dollars, rel=1e-3)
