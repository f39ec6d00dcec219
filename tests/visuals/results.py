"""Results to chart, from the real tools wherever one gives the rows."""

import asyncio
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from tests.support.environment import run_tool
from tests.support.isolation import per_file
from tests.support.solana import solana_config, solana_sandbox
from tick.domain.figure import Figure, Source, Subject
from tick.domain.result import ToolResult
from tick.domain.sentence import Sentence
from tick.sandbox.solana.builder import SolanaLaunchBuilder
from tick.sandbox.solana.scenarios import delegated_wallet

SOURCE = Source(upstream="ethereum rpc", block=21_000_000, time=datetime(2027, 1, 1, tzinfo=UTC))
SAVINGS = {
    "inputs": {"start": "1000", "growth": "0.05"},
    "periods": 12,
    "formulas": {"balance": "prev(balance, start) * (1 + growth)", "gain": "balance - start"},
    "scenarios": {"low": {"growth": "0.01"}, "loss": {"growth": "-0.04"}},
    "units": {"balance": "usd", "gain": "usd"},
}


@per_file
def bundled_launch():
    """(token, dev, the dev's four wallets), which buy 7% each in the launch block; one sells out.
    Three other buyers share a funder that holds nothing, and eight are strangers."""
    builder = SolanaLaunchBuilder(solana_sandbox())
    dev, funder = builder.wallet(), builder.wallet()
    wallets, friends = (
        [builder.wallet(dev) for _ in range(4)],
        [builder.wallet(funder) for _ in "abc"],
    )
    strangers = [builder.wallet() for _ in range(8)]
    builder.wait(60)
    token = builder.launch(dev, "MAGPIE", Decimal(4))
    builder.buy(token, [(wallet, Decimal(7)) for wallet in wallets])
    builder.wait(5)
    builder.buy(token, [(wallet, Decimal(3)) for wallet in friends])
    for number, wallet in enumerate(strangers, 1):
        builder.wait(10 * number)
        builder.buy(token, [(wallet, Decimal(5) / number)])
    builder.sell(token, wallets[0], Decimal(7))
    builder.wait(60)
    return token, dev, wallets


def on_the_launch(tool):
    return asyncio.run(run_tool(solana_config(), tool, {"address": bundled_launch()[0]}))


def on_a_wallet(tool):
    arguments = {"address": delegated_wallet(solana_sandbox())}
    return asyncio.run(run_tool(solana_config(), tool, arguments))


def calculation(**changes):
    return asyncio.run(run_tool({}, "financial_calc", SAVINGS | changes))


def address(number, label="Wallet"):
    return Figure.address(label, f"0x{number:040x}", SOURCE)


def percent(value, label="Share"):
    return Figure.percent(label, Decimal(value), SOURCE)


def usd(value, label="Value"):
    return Figure.usd(label, Decimal(value), SOURCE)


def of_rows(kind, **data):
    subject = Subject(kind=kind, chain="ethereum", address=address(1).value)
    return ToolResult.build("rows", subject, headline=Sentence.of("Rows."), data=data, method="")


def funding(*rates):
    start = SOURCE.time
    rows = [
        {
            "time": Figure.time("Paid at", start + timedelta(hours=hour), SOURCE),
            "rate": percent(rate, "Funding rate"),
        }
        for hour, rate in enumerate(rates)
    ]
    return of_rows("market", funding=rows)


def wallet_rows():
    """Each table's last row lacks cells."""
    name = Figure.name("Name", "Pepe", SOURCE)
    grant = {"token": address(2, "Token"), "spender": address(3, "Spender"), "kind": "ERC-20"}
    held = {"token": address(2, "Token"), "name": name, "value_usd": usd(750), "chain": "base"}
    return of_rows(
        "wallet",
        approvals=[
            grant | {"at_risk_usd": usd(1200, "At risk"), "risk": "high", "chain": "base"},
            {"spender": address(4, "Spender"), "at_risk_usd": None, "risk": "info"},
        ],
        holdings=[
            held | {"weight": percent(75), "change_24h": percent(-4, "Change in a day")},
            {"token": address(5, "Token"), "weight": None, "mark": "unsellable"},
        ],
        sources=[
            {
                "address": address(6),
                "value_usd": usd(400),
                "share": percent(80),
                "kind": "exchange",
            },
            {"address": address(7)},
        ],
        destinations=[{"address": address(8), "value_usd": usd(100), "share": percent(100)}],
    )
