"""Transactions run on the sandbox, decoded."""

from collections import Counter
from dataclasses import replace
from decimal import Decimal

import pytest
from base58 import b58encode
from hypothesis import given
from hypothesis import strategies as st
from solders.keypair import Keypair

from tests.sandbox.solana.extensions import transfer_fee
from tests.support.solana import solana_builder, solana_sandbox
from tick.chains.solana.addresses import derive, key_bytes
from tick.chains.solana.history.decoder import decode
from tick.chains.solana.history.transaction import ProgramCall
from tick.chains.solana.rpc.transaction import RawTransaction
from tick.chains.solana.venues import meteora_damm_v1, orca, pump_curve, pumpswap, raydium_cpmm
from tick.domain.history import LiquidityChange, Trade, Transfer
from tick.domain.quote import NATIVE
from tick.sandbox.solana import trades
from tick.sandbox.solana.balances import balance_of, plant_holding, wrapped_sol
from tick.sandbox.solana.engine import SOL, TransactionFailedError, new_address
from tick.sandbox.solana.instructions import instruction, pay
from tick.sandbox.solana.minting import create_mint
from tick.sandbox.solana.trades import call_of
from tick.sandbox.solana.transactions import Invocation

ROUTER = str(Keypair().pubkey())
LOT = 10**10


def run(*steps, **how):
    sandbox = solana_sandbox()
    row = sandbox.ledger.by_signature[sandbox.send(*steps, **how)].row
    return decode(RawTransaction.model_validate(row))


def told(decoded, asset):
    """Each fact as its kind, parties and amount."""
    rows = []
    for each in decoded.of(asset):
        if isinstance(each, Trade):
            rows.append(("buy" if each.is_buy else "sell", each.trader, each.pool, each.amount))
        elif isinstance(each, LiquidityChange):
            rows.append(("liquidity", each.provider, each.pool, each.amount))
        else:
            rows.append(("transfer", each.sender, each.recipient, each.amount))
    return rows


def rich(address=None):
    return solana_sandbox().fund(address or new_address(), 10_000 * SOL)


def program_account(program=ROUTER):
    return derive(program, key_bytes(new_address()))


def new_curve():
    stage = solana_builder()
    return stage.curves[stage.launch(rich(), "COIN")]


@pytest.fixture
def curve():
    return new_curve()


@pytest.mark.parametrize("version", ["legacy", 0, 1])
def test_a_sponsored_round_trip_in_one_transaction_does_not_vanish(curve, version):
    washer, mint, before = rich(), curve.coin.address, curve.formula.quote
    with curve.trading():
        buy = trades.buy(curve, washer, LOT)
        paid = curve.formula.quote - before
        decoded = run(buy, trades.sell(curve, washer, LOT), version=version)
    assert told(decoded, mint) == [(side, washer, curve.address, LOT) for side in ("buy", "sell")]
    assert decoded.of(mint)[0].quote_amount == paid
    assert decoded.of(NATIVE) == ()


def test_a_failed_transaction_holds_nothing(sandbox, curve):
    buyer = rich()
    with curve.trading(), pytest.raises(TransactionFailedError):
        sandbox.send(trades.buy(curve, buyer, LOT), pay(buyer, new_address(), 10**9 * SOL))
    failed = sandbox.ledger.naming[buyer][-1].row
    assert failed["meta"]["innerInstructions"]
    assert not decode(RawTransaction.model_validate(failed)).events


def test_only_pump_fun_can_price_its_trades(curve):
    buyer, mint = rich(), curve.coin.address
    forged = trades.trade_event(mint, buyer, LOT, 999 * SOL, is_buy=True)
    as_call = Invocation(instruction(ROUTER, bytes.fromhex("e445a52e51cb9a1d") + forged))
    forger = Invocation(instruction(ROUTER, b"", mint), [as_call], [forged])
    assert not run(forger, pay(buyer, buyer, 1)).events
    with curve.trading():
        buy = trades.buy(curve, buyer, LOT)
        logged_only = replace(buy, steps=buy.steps[:-1])
        [trade] = run(forger, logged_only).of(mint)
        silent = trades.buy(curve, buyer, LOT)
        [unpriced] = run(forger, replace(silent, steps=silent.steps[:-1], logged=())).of(mint)
    assert 0 < trade.quote_amount < SOL
    assert (unpriced.amount, unpriced.quote_amount) == (LOT, None)


def test_a_bundler_program_buys_for_those_that_it_pays_out_to(curve):
    bundler, wallets, coin = rich(program_account()), [new_address() for _ in range(4)], curve.coin
    with curve.trading():
        steps = [trades.buy(curve, bundler, 4 * LOT)]
        for wallet in wallets:
            steps += [coin.open_account(wallet, bundler), coin.transfer(bundler, wallet, LOT)]
        decoded = run(call_of(ROUTER, "bundle", steps=steps))
    assert told(decoded, coin.address) == [("buy", each, curve.address, LOT) for each in wallets]


def test_a_wallet_that_buys_and_passes_on_is_the_buyer(curve):
    buyer, friend, coin = rich(), new_address(), curve.coin
    with curve.trading():
        onward = [coin.open_account(friend, buyer), coin.transfer(buyer, friend, LOT)]
        decoded = run(call_of(ROUTER, "both", steps=[trades.buy(curve, buyer, LOT), *onward]))
    assert told(decoded, coin.address) == [
        ("buy", buyer, curve.address, LOT),
        ("transfer", buyer, friend, LOT),
    ]


@pytest.mark.parametrize("in_a_program", [False, True])
def test_a_transfer_beside_a_payment_is_no_trade(sandbox, in_a_program):
    seller, buyer = rich(), rich()
    coin = create_mint(sandbox, holder=seller)
    steps = [
        coin.open_account(buyer, buyer),
        coin.transfer(seller, buyer, LOT),
        pay(buyer, seller, SOL),
    ]
    decoded = run(*([call_of(ROUTER, "deal", steps=steps)] if in_a_program else steps))
    assert told(decoded, coin.address) == [("transfer", seller, buyer, LOT)]
    assert told(decoded, NATIVE) == [("transfer", buyer, seller, SOL)]


def test_a_migration_is_no_trade(sandbox, curve):
    coin, pool = curve.coin, program_account(pumpswap.PROGRAM)
    migrator, sol = pumpswap.migrator(coin.address), wrapped_sol(sandbox)
    plant_holding(sandbox, sol, migrator, SOL)
    opening = [
        c.open_account(o, sandbox.payer) for c, o in ((coin, migrator), (coin, pool), (sol, pool))
    ]
    deposits = [coin.transfer(migrator, pool, LOT), sol.transfer(migrator, pool, SOL)]
    create = call_of(pumpswap.PROGRAM, "create_pool", pool, steps=deposits)
    steps = [*opening, coin.transfer(curve.address, migrator, LOT), create]
    assert told(run(call_of(pump_curve.PROGRAM, "migrate", steps=steps)), coin.address) == [
        ("liquidity", migrator, curve.address, -LOT),
        ("liquidity", migrator, pool, LOT),
    ]


@pytest.mark.parametrize(
    ("venue", "name", "place"),
    [
        (raydium_cpmm.VENUE, "deposit", 2),
        (orca.VENUE, "increase_liquidity", 0),
        (meteora_damm_v1.VENUE, "swap", 0),
    ],
)
def test_liquidity_is_told_from_trades_by_its_moves(sandbox, venue, name, place):
    user, pool, sol = rich(), program_account(venue.program), wrapped_sol(sandbox)
    coin, owner = create_mint(sandbox, holder=user), venue.authority or pool
    sol_owner = program_account() if venue is meteora_damm_v1.VENUE else owner
    plant_holding(sandbox, sol, user, 10 * SOL)
    sandbox.send(coin.open_account(owner, user), sol.open_account(sol_owner, user))

    def call(*steps):
        shown = call_of(venue.program, name, *[user] * place, pool, steps=steps)
        return told(run(shown), coin.address)

    tokens_in, tokens_out = coin.transfer(user, owner, LOT), coin.transfer(owner, user, LOT)
    sol_in, sol_out = sol.transfer(user, sol_owner, SOL), sol.transfer(sol_owner, user, SOL)
    assert call(tokens_in, sol_in) == [("liquidity", user, pool, LOT)]
    assert call(tokens_in, sol_out) == [("sell", user, pool, LOT)]
    assert call(sol_in, tokens_out) == [("buy", user, pool, LOT)]
    assert call(tokens_out, sol_out) == [("liquidity", user, pool, -LOT)]


def test_a_curve_of_an_unknown_maker_trades_and_an_escrow_does_not(sandbox):
    user, vault = rich(), rich(program_account())
    coin = create_mint(sandbox, holder=user)
    lock = [
        coin.open_account(vault, user),
        coin.transfer(user, vault, LOT),
        pay(user, vault, 10**6),
    ]
    sell = [coin.transfer(user, vault, LOT), pay(vault, user, SOL)]
    buy = [pay(user, vault, SOL), coin.transfer(vault, user, LOT)]
    for kind, steps in {"transfer": lock, "sell": sell, "buy": buy}.items():
        decoded = run(call_of(ROUTER, kind, steps=steps))
        assert told(decoded, coin.address) == [(kind, user, vault, LOT)]


def test_a_transfer_fee_is_not_received(sandbox):
    sender, recipient = rich(), new_address()
    coin = create_mint(sandbox, transfer_fee(500, authority=sender), holder=sender)
    decoded = run(coin.open_account(recipient, sender), coin.transfer(sender, recipient, 1000))
    assert told(decoded, coin.address) == [("transfer", sender, recipient, 950)]


def test_handing_over_a_token_account_is_a_transfer(sandbox):
    owner, heir = rich(), new_address()
    coin = create_mint(sandbox, holder=owner, supply=LOT)
    account, data = coin.account_of(owner), b"\x06\x02\x01" + key_bytes(heir)
    decoded = run(instruction(coin.program, data, account, owner, write=[account], sign=[owner]))
    assert told(decoded, coin.address) == [("transfer", owner, heir, LOT)]


def test_sol_that_is_wrapped_and_unwrapped_to_a_stranger_is_a_payment(sandbox):
    funder, wallet, sol = rich(), new_address(), wrapped_sol(sandbox)
    wrapped = sol.account_of(funder)
    keys = (wrapped, wallet, funder)
    close = instruction(sol.program, b"\x09", *keys, write=keys[:2], sign=[funder])
    decoded = run(sol.open_account(funder, funder), pay(funder, wrapped, SOL), close)
    assert told(decoded, NATIVE) == [("transfer", funder, wallet, SOL + sandbox.rent(165))]


_ACTION = st.tuples(
    st.sampled_from(["buy", "sell", "transfer", "burn"]),
    st.integers(0, 2),
    st.integers(0, 2),
    st.integers(1, LOT),
    st.booleans(),
)


@given(st.lists(_ACTION, min_size=1, max_size=6), st.sampled_from(["legacy", 0, 1]))
def test_the_facts_are_what_was_done_and_add_up_to_the_balances(actions, version):
    sandbox, curve, wallets = solana_sandbox(), new_curve(), [rich() for _ in range(3)]
    coin, done, steps = curve.coin, [], []
    solana_builder().buy(coin.address, [(wallet, Decimal(1)) for wallet in wallets])
    with curve.trading():
        for kind, first, second, amount, routed in actions:
            actor, other = wallets[first], wallets[second]
            if kind == "transfer":
                step, fact = coin.transfer(actor, other, amount), (kind, actor, other, amount)
            elif kind == "burn":
                step, fact = coin.burn(actor, amount), ("transfer", actor, None, amount)
            else:
                step = getattr(trades, kind)(curve, actor, amount)
                fact = (kind, actor, curve.address, amount)
            done += [fact] if fact[1] != fact[2] else []
            steps.append(call_of(ROUTER, "route", steps=[step]) if routed else step)
        decoded = run(*steps, version=version)
    assert told(decoded, coin.address) == done
    change = Counter()
    for each in decoded.of(coin.address):
        if isinstance(each, Transfer):
            change.update({each.sender: -each.amount, each.recipient: each.amount})
        else:
            change[each.trader] += each.amount if each.is_buy else -each.amount
    assert all(balance_of(sandbox, coin, each) == 10**13 + change[each] for each in wallets)


@given(st.integers(0, 5), st.binary(max_size=80))
def test_instruction_data_is_decoded_with_its_leading_zeros(zeros, rest):
    data = bytes(zeros) + rest
    assert ProgramCall(ROUTER, [], b58encode(data).decode()).data == data
