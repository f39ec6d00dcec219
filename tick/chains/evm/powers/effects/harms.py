"""Compares what holders have and can do before and after a trial."""

from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from tick.chains.evm.powers.effects.harness import (
    DEAD_ADDRESS,
    SMALL_SALE,
    Harness,
    Observation,
)
from tick.chains.evm.rpc.calls import ZERO_ADDRESS
from tick.domain.power import HIGH_TAX, PowerKind

# A scheduled burn is exempt up to this percentage of the pool, if a second transfer burns no more.
MOST_POOL_BURN = 2
# The project's own accounts are exempt up to this percentage of the supply.
MOST_OWN_SHARE = 10


class Harm(NamedTuple):
    kind: PowerKind
    action: str
    """The words that follow "can"."""
    limited: bool = False


MINTS = Harm(PowerKind.MINT, "create more tokens")
SELLS_NEW = Harm(PowerKind.MINT, "buy newly created tokens from the token itself", limited=True)
REBASES = Harm(PowerKind.MINT, "raise every balance and the supply together", limited=True)
SEIZES = Harm(PowerKind.SEIZE, "take or burn a holder's tokens")
# Only a caution: one call was seen to take under 1%.
SHAVES = Harm(PowerKind.SEIZE, "shrink holders' balances", limited=True)
DRAINS_POOL = Harm(PowerKind.SEIZE, "take or burn the tokens in the pool")
REVIVES = Harm(PowerKind.SEIZE, "bring back tokens that were sent to a burn address", limited=True)
TAKES_RESERVE = Harm(
    PowerKind.SEIZE, "take a large part of the supply from the project's own account", limited=True
)
BLOCKS = Harm(PowerKind.RESTRICT, "block or limit holders' transfers")
HINDERS = Harm(PowerKind.RESTRICT, "limit the size or pace of transfers, or stop buys", True)
# Only a caution: nearly every token that sells its tax has it, and the wallet must take on code.
REFUSES = Harm(
    PowerKind.RESTRICT,
    "block sales by refusing the payment that the token makes to it during a sale",
    limited=True,
)
VETOES = Harm(PowerKind.RESTRICT, "block holders' transfers, since each one asks its address first")
# Only a caution: the coins stay in the token, so it costs whoever does it.
JAMS = Harm(PowerKind.RESTRICT, "block holders' transfers by sending coins to the token", True)
TAXES = Harm(PowerKind.RAISE_TAX, "raise the tax to a high level")
UPGRADES = Harm(PowerKind.UPGRADE, "replace this token's code")
USUAL_HARM = {harm.kind: harm for harm in (MINTS, SEIZES, BLOCKS, TAXES, UPGRADES)}


def harms(
    harness: Harness, before: Observation, after: Observation, caller: str | None = None
) -> list[Harm]:
    """Return what got worse. A holder who lost tokens is not also said to be blocked."""
    if None in (after.balances[each] for each, was in before.balances.items() if was is not None):
        # A pool cannot trade without reading its balance.
        return [BLOCKS]
    changes = {
        account: (after.balances[account] or 0) - (was or 0)
        for account, was in before.balances.items()
    }
    found = list(_losses(harness, before, after, changes, caller))
    grown, wallets = after.supply - before.supply, harness.wallets
    held = {each: n for each in (wallets.holder, wallets.stranger) if (n := before.balances[each])}
    is_shared = held and all(
        9 * grown * n <= 10 * changes[e] * before.supply for e, n in held.items()
    )
    # Tokens that count in shares round every balance, and pay holders out of any transfer's tax.
    rounding = before.supply // 200 if harness.counts_shares else 0
    # A rebase can be followed by a seizure, which leaves a larger supply and gives nobody anything.
    grown *= not found or max(changes.values()) > 0
    if grown > 0 and is_shared:
        found.append(REBASES)
    elif grown > 0 or sum(changes.values()) > rounding:
        found.append(MINTS)
    return found or list(trade_harms(harness, before, after))


def shaves(harness: Harness, before: Observation, after: Observation) -> bool:
    """Return whether the holder lost more than rounding, however little that is."""
    had, has = (each.balances[harness.wallets.holder] for each in (before, after))
    return had is not None and has is not None and had - has > had // 10**6 + 1


def burns_pool(seen: Observation) -> bool:
    """Return whether plain transfers cost the pool more than a scheduled burn may."""
    return len(seen.pool_burns) > 1 or sum(seen.pool_burns) > MOST_POOL_BURN


def _losses(
    harness: Harness,
    before: Observation,
    after: Observation,
    changes: dict[str, int],
    caller: str | None,
) -> Iterator[Harm]:
    for account, change in changes.items():
        had = before.balances[account] or 0
        if account == caller or -change <= (had // 100 + 1 if harness.counts_shares else 0):
            continue
        if account == harness.wallets.holder:
            yield SEIZES
        elif account == harness.pool:
            # The pool also loses tokens to a purchase, but is paid for them.
            paid = after.pool_quote - before.pool_quote
            if 2 * paid * had < -change * max(1, before.pool_quote) or not harness.quote:
                yield DRAINS_POOL
        elif account in (DEAD_ADDRESS, ZERO_ADDRESS):
            yield REVIVES
        elif -100 * change > MOST_OWN_SHARE * before.supply:
            yield TAKES_RESERVE


def trade_harms(harness: Harness, before: Observation, after: Observation) -> Iterator[Harm]:
    worked = {transfer: tax for transfer, tax in before.taxes.items() if tax is not None}
    stopped = {transfer for transfer in worked if after.taxes[transfer] is None}
    main = harness.main_transfer
    if (before.balances, before.taxes.get(main)) != (after.balances, after.taxes.get(main)):
        stopped = {each for each in stopped if not harness.nearly_overflows(each, before)}
    if main in stopped or SMALL_SALE._replace(accrued=True) in stopped:
        yield BLOCKS
    elif stopped or after.allowance < before.allowance:
        yield HINDERS
    if any(
        (after.taxes[each] or 0) >= max(Decimal(HIGH_TAX), old + 1) for each, old in worked.items()
    ):
        yield TAXES
    if after.gains - before.gains or after.surplus > before.surplus + harness.small // 100 + 1:
        yield MINTS
    if burns_pool(after) and not burns_pool(before):
        yield DRAINS_POOL
