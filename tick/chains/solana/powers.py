"""Reads what a mint's authorities can do, who they are, and which restrictions are in force."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from tick.chains.solana.addresses import BURN_ADDRESSES
from tick.chains.solana.controllers import (
    HEAD_BYTES,
    program_data_address,
    token_authority,
    upgrade_authority,
)
from tick.chains.solana.extensions import Extension, Extensions, starts_frozen, why_transfers_fail
from tick.chains.solana.rpc.client import AccountInfo
from tick.chains.solana.token_accounts import Mint
from tick.chains.solana.token_context import TokenContext
from tick.domain.check import Confidence
from tick.domain.figure import Figure, Source
from tick.domain.power import Condition, ControllerKind, Power, PowerKind, Powers
from tick.domain.unread import Unread, UnreadableError

_DAMAGED = Unread("part of the token's settings is cut off or malformed", "Treat it as unchecked.")
_UNKNOWN_EXTENSION = Unread(
    "the token has an extension that Tick does not know", "A newer version of Tick may read it."
)


@dataclass(frozen=True)
class _Capability:
    kind: PowerKind
    action: str
    limited: bool = False


_MINT = _Capability(PowerKind.MINT, "create more tokens")
_FREEZE = _Capability(PowerKind.RESTRICT, "freeze any holder's account")
_EXTENSION_CAPABILITIES = {
    Extension.TRANSFER_FEE: _Capability(PowerKind.RAISE_TAX, "raise the transfer fee to any level"),
    Extension.PERMANENT_DELEGATE: _Capability(PowerKind.SEIZE, "take or burn any holder's tokens"),
    Extension.PAUSABLE: _Capability(PowerKind.RESTRICT, "pause all transfers"),
    Extension.TRANSFER_HOOK: _Capability(
        PowerKind.RESTRICT, "set a program that can refuse any transfer"
    ),
    Extension.PERMISSIONED_BURN: _Capability(
        PowerKind.RESTRICT, "stop holders from burning their own tokens", limited=True
    ),
    Extension.CLOSE_AUTHORITY: _Capability(
        PowerKind.UPGRADE,
        "close the token while its supply is empty, and it could then return with other rules",
        limited=True,
    ),
    Extension.INTEREST: _Capability(
        PowerKind.UPGRADE, "change the interest that wallets show", limited=True
    ),
    Extension.SCALED_AMOUNT: _Capability(
        PowerKind.UPGRADE, "rescale the balances that wallets show", limited=True
    ),
}


async def read_powers(context: TokenContext) -> Powers:
    mint, source = await context.mint(), (await context.snapshot()).source
    accounts = await _authority_accounts(context, mint)
    found = [
        Power(capability.kind, capability.action, controller, Confidence.PROVEN, capability.limited)
        for capability, address in _authorities(mint).items()
        if (controller := token_authority(address, accounts))
    ]
    # Revoking the hook's authority settles nothing while the hook's own code can be replaced.
    hook = mint.extensions.field(Extension.TRANSFER_HOOK, "program")
    if hook and (upgrader := upgrade_authority(hook, accounts)):
        known = upgrader.kind is not ControllerKind.UNKNOWN
        confidence = Confidence.PROVEN if known else Confidence.POSSIBLE
        action = "replace the program that runs on every transfer"
        found.append(Power(PowerKind.UPGRADE, action, upgrader, confidence))
    gap = unread_extensions(mint.extensions)
    unread = dict.fromkeys(PowerKind, gap) if gap else {}
    return Powers(source, tuple(found), _conditions(mint.extensions, source), unread)


async def _authority_accounts(context: TokenContext, mint: Mint) -> dict[str, AccountInfo] | None:
    """Read the accounts that show who holds the mint's powers. Return None if the read fails."""
    addresses = list(_authorities(mint).values())
    if hook := mint.extensions.field(Extension.TRANSFER_HOOK, "program"):
        addresses += [hook, program_data_address(hook)]
    if not addresses:
        return {}
    try:
        return (await context.rpc.accounts(addresses, head=HEAD_BYTES)).found
    except UnreadableError:
        context.notes.add("The authorities' own accounts could not be read.")
        return None


def unread_extensions(extensions: Extensions) -> Unread | None:
    """Return why the extensions are not fully known. An unread one could grant any power."""
    if extensions.damaged:
        return _DAMAGED
    return _UNKNOWN_EXTENSION if extensions.unknown else None


def _authorities(mint: Mint) -> dict[_Capability, str]:
    held = {_MINT: mint.mint_authority, _FREEZE: mint.freeze_authority} | {
        capability: mint.extensions.field(kind, "authority")
        for kind, capability in _EXTENSION_CAPABILITIES.items()
    }
    return {
        capability: key for capability, key in held.items() if key and key not in BURN_ADDRESSES
    }


def _conditions(extensions: Extensions, source: Source) -> tuple[Condition, ...]:
    """List the restrictions that the mint's extensions already put in force."""
    return (*_transfer_conditions(extensions, source), *_amount_conditions(extensions, source))


def _transfer_conditions(extensions: Extensions, source: Source) -> Iterator[Condition]:
    if reason := why_transfers_fail(extensions):
        yield Condition(PowerKind.RESTRICT, f"{reason.capitalize()}.", blocks_holders=True)
    if starts_frozen(extensions):
        yield Condition(
            PowerKind.RESTRICT, "Every new holder's account starts frozen.", blocks_holders=True
        )
    if program := extensions.field(Extension.TRANSFER_HOOK, "program"):
        yield Condition(
            PowerKind.RESTRICT,
            "Every transfer runs a program ({hook_program}) that can refuse it.",
            blocks_holders=False,
            figures={"hook_program": Figure.address("Transfer hook program", program, source)},
        )
    if extensions.unknown:
        kind = Figure.count("Unknown extension type", extensions.unknown[0], source)
        yield Condition(
            PowerKind.RESTRICT,
            "It has a Token-2022 extension (type {unknown_extension}) that Tick does not know, "
            "which may restrict holders.",
            blocks_holders=False,
            confidence=Confidence.POSSIBLE,
            figures={"unknown_extension": kind},
        )
    if Extension.CONFIDENTIAL_TRANSFER in extensions:
        yield _harmless(PowerKind.RESTRICT, "Balances and transfers can be confidential.")


def _amount_conditions(extensions: Extensions, source: Source) -> Iterator[Condition]:
    if Extension.CONFIDENTIAL_MINT in extensions:
        yield Condition(
            PowerKind.MINT,
            "Its supply is encrypted, so the true supply cannot be read.",
            blocks_holders=False,
        )
    if any(extensions.field(Extension.INTEREST, rate) for rate in ("rate", "past_rate")):
        yield _harmless(
            PowerKind.UPGRADE, "Wallets show balances with interest, which adds no tokens."
        )
    scale = extensions.known.get(Extension.SCALED_AMOUNT)
    if scale is None:
        return
    multipliers = {scale.multiplier, scale.new_multiplier}
    if source.time:
        switched = source.time.timestamp() >= scale.switch_time
        multipliers = {scale.new_multiplier if switched else scale.multiplier}
    if multipliers == {1}:
        return
    if len(multipliers) == 1 and math.isfinite(multiplier := multipliers.pop()):
        shown = Figure.number("Display multiplier", Decimal(repr(multiplier)), source)
        yield _harmless(
            PowerKind.UPGRADE,
            "Wallets show balances multiplied by {display_multiplier}, which adds no tokens.",
            display_multiplier=shown,
        )
    else:
        yield _harmless(
            PowerKind.UPGRADE, "Wallets may show scaled balances, which adds no tokens."
        )


def _harmless(kind: PowerKind, statement: str, **figures: Figure) -> Condition:
    return Condition(kind, statement, blocks_holders=False, harmless=True, figures=figures)
