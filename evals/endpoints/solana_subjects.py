"""Sixty days of launches, trades and wallets on a local Solana."""

from decimal import Decimal

from evals.endpoints.subjects import (
    DAY,
    MINUTE,
    OLD_SECONDS,
    YOUNG_SECONDS,
    Case,
    Subject,
    buying_times,
)
from evals.faults.subjects import frozen_coin
from tests.sandbox.solana.payments import SolanaPayments
from tick.chains.solana.addresses import USDC
from tick.sandbox.solana.balances import known_coin
from tick.sandbox.solana.builder import SolanaStage
from tick.sandbox.solana.engine import Engine, new_address
from tick.sandbox.solana.scenarios import approve

_SELLERS_ONE_IN = 5


def plant() -> list[tuple[Engine, Subject]]:
    """Each has an engine of its own, whose clock stops at the time of its check."""
    planted = []
    for case in Case:
        stage = SolanaStage(engine := Engine())
        if case == Case.HONEYPOT:
            address = frozen_coin(engine, stage)
        elif case.tool == "token_risk":
            address = _coin(stage, YOUNG_SECONDS if case == Case.YOUNG_TOKEN else OLD_SECONDS)
        else:
            address = _wallet(engine, stage, case)
        planted.append((engine, Subject(case, address)))
    return planted


def _coin(stage: SolanaStage, age: int) -> str:
    dev, buyers = stage.wallet(), {time: stage.wallet() for time in buying_times(age)}
    stage.wait(DAY)
    token, now = stage.launch(dev, "MEADOW", kept=Decimal(2)), 0
    for number, (time, buyer) in enumerate(buyers.items()):
        stage.wait(time - now)
        now = time
        stage.buy(token, [(buyer, Decimal(4 + number % 11) / 10)])
        if number and number % _SELLERS_ONE_IN == 0:
            stage.sell(token, [*buyers.values()][number - _SELLERS_ONE_IN], Decimal("0.2"))
    stage.wait(age - now)
    return token


def _wallet(engine: Engine, stage: SolanaStage, case: Case) -> str:
    payments, wallet = SolanaPayments(engine, stage), stage.wallet(stablecoin=True)
    friend, grant = payments.address(), approve(known_coin(engine, USDC, 6), wallet, new_address())
    if case == Case.OLD_APPROVAL:
        engine.send(grant, payer=wallet)
    for days in (20, 20, 18):
        stage.wait(days * DAY)
        payments.pay(wallet, friend, 100)
    stage.wait(2 * DAY - MINUTE)
    if case == Case.FRESH_APPROVAL:
        engine.send(grant, payer=wallet)
    stage.wait(MINUTE)
    return wallet
