"""What a mint's authorities can do, and who they are."""

from collections.abc import Mapping
from dataclasses import dataclass

from tick.chains.solana.addresses import NOBODY
from tick.chains.solana.conditions import conditions
from tick.chains.solana.controllers import program_data_address, token_authority, upgrade_authority
from tick.chains.solana.extensions import Extension, Extensions
from tick.chains.solana.rpc.client import Account
from tick.chains.solana.token_accounts import Mint
from tick.domain.check import Confidence
from tick.domain.figure import Source
from tick.domain.power import ControllerKind, Power, PowerKind, Powers
from tick.domain.unread import Unread

_DAMAGED = Unread("part of the token's settings is cut off or malformed", "Treat it as unchecked.")
_UNKNOWN_EXTENSION = Unread(
    "the token has an extension that Tick does not know", "A newer version of Tick may read it."
)


@dataclass(frozen=True)
class _Ability:
    kind: PowerKind
    action: str
    limited: bool = False


_MINT = _Ability(PowerKind.MINT, "create more tokens")
_FREEZE = _Ability(PowerKind.RESTRICT, "freeze any holder's account")
_OF_EXTENSION = {
    Extension.TRANSFER_FEE: _Ability(PowerKind.RAISE_TAX, "raise the transfer fee to any level"),
    Extension.PERMANENT_DELEGATE: _Ability(PowerKind.SEIZE, "take or burn any holder's tokens"),
    Extension.PAUSABLE: _Ability(PowerKind.RESTRICT, "pause all transfers"),
    Extension.TRANSFER_HOOK: _Ability(
        PowerKind.RESTRICT, "set a program that can refuse any transfer"
    ),
    Extension.PERMISSIONED_BURN: _Ability(
        PowerKind.RESTRICT, "stop holders from burning their own tokens", limited=True
    ),
    Extension.CLOSE_AUTHORITY: _Ability(
        PowerKind.UPGRADE,
        "close the token while its supply is empty, and it could then return with other rules",
        limited=True,
    ),
    Extension.INTEREST: _Ability(
        PowerKind.UPGRADE, "change the interest that wallets show", limited=True
    ),
    Extension.SCALED_AMOUNT: _Ability(
        PowerKind.UPGRADE, "rescale the balances that wallets show", limited=True
    ),
}


def addresses_behind(mint: Mint) -> list[str]:
    """The accounts that tell who holds the mint's powers."""
    addresses = list(_authorities(mint).values())
    if hook := mint.extensions.field(Extension.TRANSFER_HOOK, "program"):
        addresses += [hook, program_data_address(hook)]
    return addresses


def mint_powers(mint: Mint, accounts: Mapping[str, Account] | None, source: Source) -> Powers:
    """`accounts` are those of `addresses_behind`, or None where they could not be read."""
    found = [
        Power(ability.kind, ability.action, controller, Confidence.PROVEN, ability.limited)
        for ability, address in _authorities(mint).items()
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
    return Powers(source, tuple(found), conditions(mint.extensions, source), unread)


def unread_extensions(extensions: Extensions) -> Unread | None:
    """An extension that was not read could grant any power."""
    if extensions.damaged:
        return _DAMAGED
    return _UNKNOWN_EXTENSION if extensions.unknown else None


def _authorities(mint: Mint) -> dict[_Ability, str]:
    held = {_MINT: mint.mint_authority, _FREEZE: mint.freeze_authority} | {
        ability: mint.extensions.field(kind, "authority") for kind, ability in _OF_EXTENSION.items()
    }
    return {ability: key for ability, key in held.items() if key and key not in NOBODY}
