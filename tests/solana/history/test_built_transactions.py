"""Launches, routers and old or damaged transactions, in the shapes that mainnet has."""

import copy
import random
import struct
from base64 import b64encode
from contextlib import suppress

import pytest
from base58 import b58encode
from hypothesis import given
from hypothesis import strategies as st

from tests.solana.market.planted import AUTHORITIES, CPMM, DBC, LAUNCHLAB, ORCA, V4
from tests.solana.market.world import program_address
from tick.chains.solana.addresses import SYSTEM_PROGRAM, TOKEN_PROGRAM, WRAPPED_SOL, key_bytes
from tick.chains.solana.history.decoder import decode
from tick.chains.solana.rpc.transaction import RawTransaction
from tick.chains.solana.venues import pump_curve
from tick.chains.solana.venues.venue import instruction_discriminator as tag
from tick.domain.history import Trade, Transfer
from tick.sandbox.solana.engine import SOL, new_address
from tick.sandbox.solana.trades import trade_event

LOT = 10**10
PAYER, USER, ROUTER, COIN, OTHER_COIN = (new_address() for _ in range(5))
POOL, ROUTER_WALLET, FEE_TAKER = (program_address() for _ in range(3))


class Builder:
    """Writes a transaction as a node returns it. A call is (program, data, accounts, children)."""

    def __init__(self, *signers):
        self.signers = [PAYER, *signers]
        self._accounts, self._balances = {}, {}

    def account(self, mint, owner, before=100 * LOT):
        if (mint, owner) not in self._accounts:
            self._accounts[mint, owner] = address = new_address()
            self._balances[address] = [mint, owner, before, before]
        return self._accounts[mint, owner]

    def transfer(self, mint, sender, recipient, amount):
        source, target = self.account(mint, sender), self.account(mint, recipient)
        self._balances[source][3] -= amount
        self._balances[target][3] += amount
        return TOKEN_PROGRAM, struct.pack("<BQ", 3, amount), [source, target, sender], []

    def forget(self, account):
        """Leave out an account that was opened and closed within the transaction."""
        del self._balances[account]

    def row(self, *calls, logs=()):
        keys = list(self.signers)

        def index(key):
            keys.extend({key} - set(keys))
            return keys.index(key)

        def flatten(call, height):
            program, data, accounts, children = call
            yield {
                "programIdIndex": index(program),
                "accounts": [index(key) for key in accounts],
                "data": b58encode(data).decode(),
                "stackHeight": height,
            }
            for child in children:
                yield from flatten(child, height + 1)

        trees = [list(flatten(call, 1)) for call in calls]
        pre, post = (
            [
                {
                    "accountIndex": index(address),
                    "mint": mint,
                    "owner": owner,
                    "uiTokenAmount": {"amount": str(amounts[side])},
                }
                for address, (mint, owner, *amounts) in self._balances.items()
            ]
            for side in (0, 1)
        )
        message = {
            "accountKeys": keys,
            "header": {"numRequiredSignatures": len(self.signers)},
            "instructions": [tree[0] for tree in trees],
        }
        meta = {
            "err": None,
            "fee": 0,
            "preBalances": [SOL] * len(keys),
            "postBalances": [SOL] * len(keys),
            "preTokenBalances": pre,
            "postTokenBalances": post,
            "innerInstructions": [
                {"index": number, "instructions": tree[1:]} for number, tree in enumerate(trees)
            ],
            "logMessages": list(logs),
        }
        signed = {"signatures": ["2" * 88], "message": message}
        return {"slot": 7, "blockTime": 1_700_000_000, "transaction": signed, "meta": meta}


def decoded(row):
    return decode(RawTransaction.model_validate(row))


def trades_in(row, mint=COIN):
    """Every event of the mint must be a trade."""
    events = decoded(row).of(mint)
    assert all(isinstance(each, Trade) for each in events)
    return [(e.trader, e.pool, e.is_buy, e.amount, e.quote_amount) for e in events]


def at(position, key):
    return [*(new_address() for _ in range(position)), key]


def initialize_mint(authority, decimals=6):
    return TOKEN_PROGRAM, bytes([20, decimals]) + key_bytes(authority) + b"\0", [COIN], []


def v4_swap(tx, trader, gives, gets):
    vaults = AUTHORITIES[V4]
    moves = [
        tx.transfer(gives[0], trader, vaults, gives[1]),
        tx.transfer(gets[0], vaults, trader, gets[1]),
    ]
    return V4, b"\x09", at(1, POOL), moves


def orca_swap(tx, pool, trader, gives, gets):
    moves = [
        tx.transfer(gives[0], trader, pool, gives[1]),
        tx.transfer(gets[0], pool, trader, gets[1]),
    ]
    return ORCA, tag("swap"), at(2, pool), moves


def direct_sale():
    tx = Builder(USER)
    return tx.row(v4_swap(tx, USER, (COIN, LOT), (WRAPPED_SOL, SOL)))


def routed_sale(fee=LOT // 100):
    """The router takes the tokens into its own account, keeps a fee and sells the rest."""
    tx = Builder(USER)
    steps = [
        tx.transfer(COIN, USER, ROUTER_WALLET, LOT),
        tx.transfer(COIN, ROUTER_WALLET, FEE_TAKER, fee),
        v4_swap(tx, ROUTER_WALLET, (COIN, LOT - fee), (WRAPPED_SOL, SOL)),
        tx.transfer(WRAPPED_SOL, ROUTER_WALLET, USER, SOL),
    ]
    return tx.row((ROUTER, b"route", [], steps))


def curve_sale(*lines):
    """The sale's event is only in the log, after these lines."""
    tx, curve = Builder(USER), pump_curve.curve_address(COIN)
    event = trade_event(COIN, USER, LOT, 3 * SOL, is_buy=False)
    logs = [
        f"Program {pump_curve.PROGRAM} invoke [1]",
        *lines,
        f"Program data: {b64encode(event).decode()}",
        f"Program {pump_curve.PROGRAM} success",
    ]
    sale = pump_curve.PROGRAM, tag("sell"), [curve], [tx.transfer(COIN, USER, curve, LOT)]
    return tx.row(sale, logs=logs)


@pytest.mark.parametrize(
    ("program", "name", "position"),
    [
        (pump_curve.PROGRAM, "create", 7),
        (pump_curve.PROGRAM, "create_v2", 5),
        (DBC, "initialize_virtual_pool_with_spl_token", 2),
        (LAUNCHLAB, "initialize", 1),
    ],
)
def test_a_launchpad_names_the_deployer_whoever_pays(program, name, position):
    launch = program, tag(name), at(position, USER), [initialize_mint(POOL)]
    [created] = decoded(Builder(USER, COIN).row(launch)).created
    assert (created.launch.token, created.launch.deployer, created.is_coin) == (COIN, USER, True)


@pytest.mark.parametrize(
    ("signers", "deployer"), [([USER], USER), ([], PAYER)], ids=["opener signs", "only payer signs"]
)
def test_a_mint_of_a_program_was_deployed_by_the_signer_that_opened_it(signers, deployer):
    opening = SYSTEM_PROGRAM, struct.pack("<IQQ", 0, 1, 82) + key_bytes(TOKEN_PROGRAM)
    row = Builder(*signers).row((*opening, [USER, COIN], []), initialize_mint(POOL))
    assert [created.launch.deployer for created in decoded(row).created] == [deployer]


@pytest.mark.parametrize(
    "call", [initialize_mint(USER, 0), (CPMM, tag("initialize"), [], [initialize_mint(POOL)])]
)
def test_an_nft_and_an_lp_token_are_no_coins(call):
    assert [created.is_coin for created in decoded(Builder(USER).row(call)).created] == [False]


def test_a_swap_names_its_pool_and_not_the_authority_that_pools_share():
    assert trades_in(direct_sale()) == [(USER, POOL, False, LOT, SOL)]
    assert trades_in(direct_sale(), WRAPPED_SOL) == [(USER, POOL, True, SOL, LOT)]


def test_a_sale_through_a_routers_account_is_the_users_with_its_fee():
    assert trades_in(routed_sale()) == [(USER, POOL, False, LOT, SOL)]


def test_a_cut_too_large_for_a_fee_stays_a_transfer():
    events = decoded(routed_sale(fee=LOT // 10)).of(COIN)
    transfers = [(each.recipient, each.amount) for each in events if isinstance(each, Transfer)]
    assert transfers == [(FEE_TAKER, LOT // 10)]


def test_a_coin_between_two_hops_is_traded_by_whoever_started_the_route():
    tx, second_pool = Builder(USER), program_address()
    steps = [
        tx.transfer(WRAPPED_SOL, USER, ROUTER_WALLET, SOL),
        orca_swap(tx, POOL, ROUTER_WALLET, (WRAPPED_SOL, SOL), (OTHER_COIN, 500)),
        orca_swap(tx, second_pool, ROUTER_WALLET, (OTHER_COIN, 500), (COIN, LOT)),
        tx.transfer(COIN, ROUTER_WALLET, USER, LOT),
    ]
    row = tx.row((ROUTER, b"route", [], steps))
    assert trades_in(row) == [(USER, second_pool, True, LOT, 500)]
    assert trades_in(row, OTHER_COIN) == [
        (USER, POOL, True, 500, SOL),
        (USER, second_pool, False, 500, LOT),
    ]


def test_proceeds_in_an_account_that_is_closed_again_still_price_the_sale():
    tx = Builder(USER)
    swap = v4_swap(tx, USER, (COIN, LOT), (WRAPPED_SOL, SOL))
    temporary = tx.account(WRAPPED_SOL, USER)
    tx.forget(temporary)
    opening = TOKEN_PROGRAM, b"\x01", [temporary, WRAPPED_SOL, USER], []
    assert trades_in(tx.row(opening, swap)) == [(USER, POOL, False, LOT, SOL)]


@pytest.mark.parametrize("build", [direct_sale, curve_sale])
def test_an_old_transaction_without_stack_heights_gives_the_same_trade(build):
    row = build()
    expected = trades_in(row)
    for group in row["meta"]["innerInstructions"]:
        for each in group["instructions"]:
            each["stackHeight"] = None
    assert trades_in(row) == expected != []


def test_without_inner_instructions_the_balances_and_the_log_give_the_trade():
    row = curve_sale()
    row["meta"]["innerInstructions"] = None
    assert trades_in(row) == [(USER, pump_curve.curve_address(COIN), False, LOT, 3 * SOL)]


@pytest.mark.parametrize(("line", "paid"), [("Program data: A", 3 * SOL), ("Log truncated", None)])
def test_a_bad_log_line_is_skipped_and_a_truncated_log_prices_nothing(line, paid):
    assert [trade[3:] for trade in trades_in(curve_sale(line))] == [(LOT, paid)]


def test_an_account_index_out_of_range_is_refused():
    row = direct_sale()
    row["transaction"]["message"]["instructions"][0]["accounts"].append(99)
    with pytest.raises(ValueError, match="does not list"):
        decoded(row)


@given(st.sampled_from([direct_sale(), routed_sale(), curve_sale()]), st.integers(0, 2**32))
def test_a_damaged_transaction_is_decoded_or_refused(original, seed):
    row, chance = copy.deepcopy(original), random.Random(seed)
    groups = [row["transaction"]["message"], *row["meta"]["innerInstructions"]]
    calls = [call for group in groups for call in group["instructions"]]
    balances = row["meta"]["preTokenBalances"] + row["meta"]["postTokenBalances"]
    for _ in range(chance.randint(1, 4)):
        field = chance.choice(["data", "accounts", "programIdIndex", "stackHeight"])
        chance.choice(calls)[field] = chance.choice(calls)[field]
        field = chance.choice(["mint", "owner", "uiTokenAmount"])
        chance.choice(balances)[field] = chance.choice(balances)[field]
    events = []
    with suppress(ValueError):
        events = [event for each in decoded(row).events.values() for event in each]
    assert all(each.amount >= 0 for each in events if isinstance(each, Trade | Transfer))
