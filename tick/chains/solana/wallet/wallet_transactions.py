"""Reduces a Solana transaction to its effect on one wallet."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from tick.chains.solana.addresses import WRAPPED_SOL, can_have_a_private_key
from tick.chains.solana.history.decoder import DecodedTransaction, decode
from tick.chains.solana.history.transaction import ParsedTransaction
from tick.chains.solana.rpc.transaction import RawTransaction
from tick.domain.activity import WalletTransaction, WalletTransfer, is_swap
from tick.domain.history import LiquidityChange, Trade, Transfer
from tick.domain.quote import NATIVE

_TRANSFERS = {b"\x03": 1, b"\x0c": 2}
"""For Transfer and TransferChecked, the index of the destination among the accounts."""


@dataclass(frozen=True, slots=True)
class WalletView:
    """A transaction's effect on the wallet, with what is needed to page through its history."""

    tx: WalletTransaction
    accounts: frozenset[str]
    """The wallet's token accounts that held something before or after."""
    began_empty: bool
    """Whether the wallet had no SOL before the transaction."""


def wallet_view(wallet: str, raw: RawTransaction) -> WalletView:
    transaction, decoded = ParsedTransaction(raw), decode(raw)
    signer = wallet if wallet in transaction.signers else transaction.signers[0]
    transfers = [*_payments(wallet, decoded), *_empty_transfers(wallet, transaction, decoded)]
    pools = [
        event.pool
        for events in decoded.events.values()
        for event in events
        if (isinstance(event, Trade) and event.trader == wallet)
        or (isinstance(event, LiquidityChange) and event.provider == wallet)
    ]
    if pools:
        transfers += _traded(wallet, transaction, transfers, pools[0])
    elif is_swap([transfer for transfer in transfers if _is_vault(transfer.counterparty)]):
        # A venue that the decoder does not know: its vaults are addresses without a key.
        transfers = [replace(t, is_trade=_is_vault(t.counterparty)) for t in transfers]
    own = (
        key for key, h in transaction.holdings.items() if h.owner == wallet and h.before | h.after
    )
    return WalletView(
        WalletTransaction(*transaction.stamp, transfers, signer),
        frozenset(own),
        decoded.lamports.get(wallet) == 0,
    )


def _payments(wallet: str, decoded: DecodedTransaction) -> Iterator[WalletTransfer]:
    for asset, events in decoded.events.items():
        for event in events:
            if isinstance(event, Transfer) and wallet in (event.sender, event.recipient):
                is_inflow = event.recipient == wallet
                party = event.sender if is_inflow else event.recipient
                yield WalletTransfer(_unwrapped(asset), event.amount, is_inflow, party)


def _empty_transfers(
    wallet: str, transaction: ParsedTransaction, decoded: DecodedTransaction
) -> Iterator[WalletTransfer]:
    """Yield the zero-amount transfers that the decoder drops.

    Explorers list them, which is all that an address poisoner needs.
    """
    for call in transaction.calls if decoded.holdings else ():
        source = decoded.holdings.get(call.account(0) or "")
        if source and (place := _TRANSFERS.get(call.data[:1])) and not call.number(1):
            target = decoded.holdings.get(call.account(place) or "")
            if target and target.owner == wallet != source.owner:
                yield WalletTransfer(_unwrapped(source.mint), 0, True, source.owner)


def _traded(
    wallet: str, transaction: ParsedTransaction, paid: list[WalletTransfer], pool: str
) -> list[WalletTransfer]:
    """Return the balance changes that plain payments do not explain.

    A route's middle hops net out in this way, as do wrapping and the rent of the wallet's own
    accounts.
    """
    gains, meta = Counter({NATIVE: transaction.gains.get(wallet, 0)}), transaction.raw.meta
    accounts = set()
    for sign, balances in ((-1, meta.pre_token_balances), (1, meta.post_token_balances)):
        for balance in balances:
            if balance.owner == wallet:
                accounts.add(transaction.keys[balance.account_index])
                if balance.mint != WRAPPED_SOL:
                    gains[balance.mint] += sign * balance.ui_token_amount.amount
    gains[NATIVE] += sum(transaction.gains[account] for account in accounts)
    for transfer in paid:
        gains[transfer.asset] -= transfer.gain
    return [
        WalletTransfer(asset, abs(gain), gain > 0, pool, True)
        for asset, gain in gains.items()
        if gain
    ]


def _is_vault(party: str | None) -> bool:
    return party is None or not can_have_a_private_key(party)


def _unwrapped(asset: str) -> str:
    return NATIVE if asset == WRAPPED_SOL else asset
