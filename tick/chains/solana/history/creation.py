"""The tokens that a transaction creates, and who is behind each."""

from collections.abc import Iterator
from dataclasses import dataclass

from solders.pubkey import Pubkey

from tick.chains.solana.addresses import SYSTEM_PROGRAM, TOKEN_PROGRAMS
from tick.chains.solana.history.pool_legs import VENUE_OF_PROGRAM
from tick.chains.solana.history.transaction import Call, Transaction
from tick.chains.solana.venues import meteora_dbc, pump_curve, raydium_launchlab
from tick.chains.solana.venues.venue import anchor_call
from tick.domain.history import Launch

_INITIALIZE_MINT = (b"\x00", b"\x14")
_CREATE_V2 = anchor_call("create_v2")
# Where each launchpad's instruction names the wallet that launches. pump.fun's `creator`
# argument is only where fees go, and needs no signature.
_LAUNCHER = {
    pump_curve.PROGRAM: 7,
    meteora_dbc.VENUE.program: 2,
    raydium_launchlab.VENUE.program: 1,
}
_LAUNCHER_V2 = 5


@dataclass(frozen=True, slots=True)
class Creation:
    launch: Launch
    program: str
    is_coin: bool
    """Not an NFT, and not a pool's LP token."""


def creations(transaction: Transaction) -> Iterator[Creation]:
    mints = [
        call
        for call in transaction.calls
        if call.program in TOKEN_PROGRAMS
        and call.data.startswith(_INITIALIZE_MINT)
        and len(call.data) >= 34
        and call.accounts
    ]
    signers = set(transaction.signers) - {call.accounts[0] for call in mints}
    for call in mints:
        named = (
            wallet for wallet in _candidates(transaction, call) if wallet and wallet in signers
        )
        deployer = next(named, transaction.keys[0])
        by_pool = call.parent and call.parent.program in VENUE_OF_PROGRAM.keys() - _LAUNCHER.keys()
        launch = Launch(*transaction.stamp, call.accounts[0], deployer)
        yield Creation(launch, call.program, is_coin=call.data[1] > 0 and not by_pool)


def _candidates(transaction: Transaction, initializing: Call) -> Iterator[str | None]:
    """The fee payer comes only after these, since it may be a sponsor."""
    for caller in initializing.callers():
        if caller.program in _LAUNCHER:
            is_v2 = caller.data.startswith(_CREATE_V2)
            yield caller.account(_LAUNCHER_V2 if is_v2 else _LAUNCHER[caller.program])
    yield str(Pubkey(initializing.data[2:34]))
    for call in transaction.calls:
        if call.program == SYSTEM_PROGRAM and call.account(1) == initializing.accounts[0]:
            yield call.accounts[0]
