"""A wallet's transfers and trades, one row for each asset moved."""

from dataclasses import dataclass
from decimal import Decimal

from tick.domain.activity import WalletTransaction, WalletTransfer
from tick.domain.figure import Figure
from tick.domain.holding import Price, Worthless
from tick.domain.quote import NATIVE
from tick.domain.result import Row
from tick.tools.wallet.priced_activity import Ledger
from tick.tools.wallet.rules.flows import is_trade
from tick.tools.wallet.rules.window import moment


@dataclass(frozen=True, slots=True)
class WalletEvent:
    ledger: Ledger
    tx: WalletTransaction
    leg: WalletTransfer
    is_trade: bool
    usd: Decimal
    """Nothing where it has no price."""

    @property
    def is_signed(self) -> bool:
        return self.tx.signer == self.ledger.activity.wallet

    @property
    def kind(self) -> str:
        if self.is_trade:
            return "got in a trade" if self.leg.is_inflow else "gave in a trade"
        if self.leg.is_inflow:
            return "received"
        return "sent" if self.is_signed else "moved out by another"


def events_in(ledger: Ledger) -> list[WalletEvent]:
    """Newest first."""
    events, worth = [], ledger.valuation.worth
    for tx in reversed(ledger.activity.transactions):
        traded = is_trade(tx, ledger.activity.wallet, worth)
        events += [
            WalletEvent(ledger, tx, leg, traded and leg.is_trade, worth(leg)) for leg in tx.legs
        ]
    return events


def event_row(event: WalletEvent) -> Row:
    activity, chain, leg = event.ledger.activity, event.ledger.wallet.chain, event.leg
    appraisal, source = event.ledger.valuation.appraisals[leg.asset], activity.source
    asset, price, party, signer = (
        appraisal.asset,
        appraisal.price,
        leg.counterparty,
        event.tx.signer,
    )
    name: Figure | None
    if leg.asset == NATIVE:
        name = Figure.words("Asset", chain.native_symbol)
    else:
        name = Figure.name("Asset", asset.symbol, source) if asset and asset.symbol else None
    mark = None if isinstance(price, Price) else "unpriced"
    mark = str(price) if isinstance(price, Worthless) else mark
    return {
        "time": moment("Time", event.tx.time, activity),
        "kind": event.kind,
        "token": None if leg.asset == NATIVE else Figure.address("Token", leg.asset, source),
        "name": name,
        "amount": Figure.amount("Amount", asset.shown(leg.amount), source) if asset else None,
        "value_usd": None if mark == "unpriced" else Figure.usd("Value", event.usd, source),
        "counterparty": Figure.address("Counterparty", party, source) if party else None,
        "signer": Figure.address("Signer", signer, source) if signer else None,
        "mark": mark if leg.amount else "empty",
        "transaction": Figure.address("Transaction", sent, source)
        if (sent := event.tx.transaction)
        else None,
        "chain": chain.name,
    }
