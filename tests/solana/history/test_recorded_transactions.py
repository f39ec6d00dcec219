"""Mainnet transactions against the amounts that their sources state."""

import random
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.environment import shared
from tests.support.solana_transactions import recorded
from tick.chains.solana.addresses import USDC, WRAPPED_SOL
from tick.chains.solana.history.decoder import decode
from tick.chains.solana.rpc.transaction import RawTransaction
from tick.domain.history import Trade, Transfer
from tick.domain.quote import NATIVE

# Addresses are given by their first characters. Each row: trader, mint, is a buy, tokens, quote.
ON_CURVES = {
    "buy_0": [("Efbbha", "D66sbP", True, 56716561396327, 3000000000)],
    "buy_1": [("4Ddrfi", "7nYhDY", True, 34612901212710, 1000000000)],
    "sell_0": [("4Ddrfi", "CnNVDy", False, 592443959000000, 37437283903)],
    "photon_buy_0": [("DfMxre", "HQ4SzF", True, 5609742876530, 392079207)],
    "photon_buy_1": [("2PhpwX", "37AmZ9", True, 294233863538, 98019801)],
    "photon_sell": [("CzXW1c", "4fSYiT", False, 50287397622085, 1667803326)],
    "four_wallet_buy_in_one_tx": [
        ("Gh6D6D", "ED5nyy", True, 12373970345963, 386100226),
        ("7SPkzf", "ED5nyy", True, 12100159018198, 386820768),
        ("GdCFP1", "ED5nyy", True, 12023935360031, 393794276),
        ("8rL9", "ED5nyy", True, 12044860698416, 404234089),
    ],
    "create_with_dev_buy_2024": [("6xo262", "5dNYcC", True, 34612903225806, 1000000000)],
    "create_with_dev_buy_mid_2024": [("2wgo94", "6kPvKN", True, 51095238095238, 1500000000)],
    "create_v2_2026": [("5htGpH", "CWiTGb", True, 96449438144093, 2962962962)],
    "create_v2_from_block_subscribe": [("5zsx", "7YD6", True, 3520371073923, 98750018)],
    "buy_v2_2026": [
        ("BwWK17", "4F4gG", True, 445377137871, 3517192),
        ("BwWK17", USDC, False, 3517192, 445377137871),
    ],
}
# Each row: trader, what it gave, what it got.
SWAPS = {
    "raydium_v4_0": ("Do3UdA", ("2Crtda", 836112233953), (WRAPPED_SOL, 352936256)),
    "raydium_v4_1": ("ECvj86", (WRAPPED_SOL, 100000000), ("E8yBUD", 43045438075)),
    "raydium_v4_2": ("orcACR", ("AaJ6gm", 22254340082), (WRAPPED_SOL, 2615124)),
    "jupiter_raydium_v4": ("3huskH", (WRAPPED_SOL, 400000000), ("3p7eCg", 3861519639304)),
    "jupiter_raydium_clmm": ("63Eazy", ("8SgNwE", 100000000), (WRAPPED_SOL, 12309272)),
    "jupiter_shared_dlmm": ("AVYG9U", (USDC, 100000000), ("oreoN2", 944945170)),
    "jupiter_shared_raydium_dlmm": ("GKj54M", ("CMjfdo", 634862142081), (USDC, 47461249)),
    "okx_raydium_cpmm_clmm_token2022": ("E8oV", ("7atgF8", 358800), ("ED5nyy", 74619)),
    "okx_meteora_dlmm": ("Efbbha", (WRAPPED_SOL, 10000000000), ("KMnDBX", 998528432013)),
    # Its source takes the network's fee off a balance change that is already net of it.
    "jupiter_pumpswap_sell": ("G6Ex", ("BKpSnS", 393647577456), ("So11", 139512057 + 2 * 707891)),
    "jupiter_pyusd_to_usdt": ("5fmL", ("2b1kV6", 1000000), ("Es9vMF", 999932)),
    "jupiter_sol_to_usdt": ("8wytzy", (WRAPPED_SOL, 10000000), ("Es9vMF", 1678930)),
    "okx_usdc_to_token": ("H4WC", (USDC, 56061275), ("HmMubg", 2190151370200)),
}
# Each row: asset, sender, one recipient, its amount, how many transfers there are.
TRANSFERS = {
    "token_transfer": ("HbDH", "Eohz", "DNfu", 3000000000, 5),
    "token_transfer_checked": ("AZaxNo", "4pGw", "3t9y", 222000000000, 8),
    "sol": (NATIVE, "DyB4Tb", "DfXygS", 2173, 1),
    "sol_with_compute_budget": (NATIVE, "8wytzy", "7nVDzZ", 69000000, 1),
    "usdc": (USDC, "37BenM", "3UJQqK", 100000, 1),
    "usdc_separate_fee_payer": (USDC, "5QtyKP", "B1nzrk", 24737625, 1),
    "sol_multiple": (NATIVE, "5tzFki", "Ah6ub", 30923508650, 2),
    "sol_single": (NATIVE, "4Y5YjA", "3eF3i", 24922118, 1),
    "usdc_single": (USDC, "3V9bd3", "B2v6", 3800000, 1),
}
NAMES = [
    f"{folder}/{name}"
    for folder, names in {"pumpfun": ON_CURVES, "swaps": SWAPS, "transfers": TRANSFERS}.items()
    for name in names
]


def decoded(row):
    return decode(RawTransaction.model_validate(row))


def facts(row, kind):
    events = decoded(row).events
    return [(asset, each) for asset in events for each in events[asset] if isinstance(each, kind)]


def test_every_recording_is_covered():
    folder = shared("recorded/solana/transactions")
    assert {f"{path.parent.name}/{path.stem}" for path in folder.glob("*/*.json")} == set(NAMES)


@pytest.mark.parametrize("name", ON_CURVES)
def test_trades_on_curves(name):
    found = facts(recorded(f"pumpfun/{name}"), Trade)
    for (mint, trade), (trader, token, *amounts) in zip(found, ON_CURVES[name], strict=True):
        assert trade.trader.startswith(trader)
        assert mint.startswith(token)
        assert [trade.is_buy, trade.amount, trade.quote_amount] == amounts


@pytest.mark.parametrize("name", SWAPS)
def test_swaps_by_any_router(name):
    row, (trader, *sides) = recorded(f"swaps/{name}"), SWAPS[name]
    trades = facts(row, Trade)
    assert all(trade.trader.startswith(trader) for _, trade in trades)
    for (token, amount), is_buy in zip(sides, (False, True), strict=True):
        legs = [trade for mint, trade in trades if mint.startswith(token)]
        assert {trade.is_buy for trade in legs} == {is_buy}
        assert sum(trade.amount for trade in legs) == amount
    assert {asset for asset, _ in facts(row, Transfer)} <= {NATIVE}


@pytest.mark.parametrize("name", TRANSFERS)
def test_transfers(name):
    asset, sender, recipient, amount, count = TRANSFERS[name]
    found = facts(recorded(f"transfers/{name}"), object)
    assert len(found) == count
    assert all(mint.startswith(asset) and each.sender.startswith(sender) for mint, each in found)
    assert [each.amount for _, each in found if each.recipient.startswith(recipient)] == [amount]


@pytest.mark.parametrize("name", [name for name in ON_CURVES if name.startswith("create")])
def test_the_deployer_is_the_wallet_that_signed(name):
    [(dev, mint, *_)] = ON_CURVES[name]
    [created] = decoded(recorded(f"pumpfun/{name}")).created
    assert created.launch.deployer.startswith(dev)
    assert created.launch.token.startswith(mint)
    assert created.is_coin


def test_a_pool_is_named_and_not_the_authority_that_pools_share():
    row = recorded("swaps/raydium_v4_0")
    swap = next(
        each
        for each in row["transaction"]["message"]["instructions"][3:]
        if len(each["accounts"]) > 15
    )
    amm = RawTransaction.model_validate(row).keys[swap["accounts"][1]]
    assert {trade.pool for _, trade in facts(row, Trade)} == {amm}


@pytest.mark.parametrize("name", ["pumpfun/photon_sell", "swaps/raydium_v4_0"])
def test_old_transactions_without_stack_heights(name):
    row, old = recorded(name), recorded(name)
    for group in old["meta"]["innerInstructions"]:
        for each in group["instructions"]:
            each["stackHeight"] = None
    assert facts(old, Trade) == facts(row, Trade) != []


def test_without_inner_instructions_the_balances_and_the_log_give_the_trade():
    row = recorded("pumpfun/sell_0")
    whole = facts(row, Trade)
    row["meta"]["innerInstructions"] = None
    assert facts(row, Trade) == whole


@given(st.sampled_from(NAMES), st.integers(0, 2**32))
def test_a_damaged_transaction_is_decoded_or_refused(name, seed):
    row, chance = recorded(name), random.Random(seed)
    groups = [row["transaction"]["message"], *row["meta"]["innerInstructions"]]
    calls = [call for group in groups for call in group["instructions"]]
    balances = row["meta"]["preTokenBalances"] + row["meta"]["postTokenBalances"]
    for _ in range(chance.randint(1, 6)):
        call, other = chance.choice(calls), chance.choice(calls)
        field = chance.choice(["data", "accounts", "programIdIndex", "stackHeight"])
        call[field] = other.get(field)
        call["accounts"] = chance.sample(call["accounts"], chance.randint(0, len(call["accounts"])))
        if balances:
            balance, field = (
                chance.choice(balances),
                chance.choice(["mint", "owner", "uiTokenAmount"]),
            )
            balance[field] = chance.choice(balances)[field]
    found = []
    with suppress(ValueError):
        found = facts(row, (Trade, Transfer))
    assert all(each.amount >= 0 for _, each in found)
