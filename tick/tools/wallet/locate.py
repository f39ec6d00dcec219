"""From an address, a link or an ENS name to the wallet on each chain to read."""

import asyncio
import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, cast

from tick.chains.registry import Chains
from tick.config.chain import Chain
from tick.domain.errors import InputError, WrongKindError
from tick.domain.figure import USER, Figure, Source
from tick.domain.sentence import Sentence
from tick.domain.token import AddressKind, Identity
from tick.domain.unread import Unread
from tick.pasted.addresses import PastedAddress, one_address
from tick.sources.deadline import Deadline
from tick.sources.hub import Sources
from tick.tools.shared.locate import candidate_chains, identify_on, titles

if TYPE_CHECKING:
    from tick.chains.evm.wallet.context import WalletContext

# A slow chain must not use up the time for reading the others.
_LOOKUP_SECONDS = 5
# Anything may be in a label, since ENSIP-15 is the judge. Quotes and a profile link are left off.
_ENS_NAME = re.compile(
    r"""[\s"'`<(\u2018\u201c@]*+(?:\S*/)?([^\s/]+\.eth)[\s"'`>)\u2019\u201d/.,?!]*""", re.IGNORECASE
)
_NOT_A_WALLET = {
    AddressKind.TOKEN: "a token",
    AddressKind.POOL: "a pool",
    AddressKind.TOKEN_ACCOUNT: "a token account",
    AddressKind.NFT: "an NFT collection",
}


@dataclass(frozen=True)
class Wallet:
    chain: Chain
    address: str
    kind: AddressKind
    """WALLET; CONTRACT, as a multisig is; or UNUSED, which may still have been sent tokens."""
    source: Source
    evm: "WalletContext | None" = field(default=None, compare=False)
    """What its reads share; None on Solana."""


@dataclass(frozen=True)
class WalletLocations:
    address: str | None
    """None where an ENS name could not be looked up."""
    wallets: tuple[Wallet, ...]
    unanswered: tuple[tuple[Chain, Unread], ...]
    ens_name: str | None = None


async def locate_wallet(
    chains: Chains, sources: Sources, given: str, chain_name: str | None, deadline: Deadline
) -> WalletLocations:
    ens_name = named[1] if (named := _ENS_NAME.fullmatch(given)) else None
    pasted = PastedAddress("", "evm") if ens_name else one_address(given)
    candidates = candidate_chains(chains, pasted, chain_name)
    address = await _resolved(sources, ens_name, deadline) if ens_name else pasted.address
    if isinstance(address, Unread):
        return WalletLocations(None, (), tuple((chain, address) for chain in candidates), ens_name)
    soon = Deadline.after(min(_LOOKUP_SECONDS, deadline.seconds_left))
    answers = await identify_on(chains, candidates, address, soon)
    known = [(chain, answer) for chain, answer in answers if isinstance(answer, Identity)]
    _refuse_other_kinds(address, known)
    opened = await asyncio.gather(
        *(deadline.read(_wallet(chains, sources, chain, found)) for chain, found in known)
    )
    outcomes = [*answers, *zip((chain for chain, _ in known), opened, strict=True)]
    return WalletLocations(
        address,
        tuple(wallet for wallet in opened if isinstance(wallet, Wallet)),
        tuple((chain, outcome) for chain, outcome in outcomes if isinstance(outcome, Unread)),
        ens_name,
    )


async def _wallet(chains: Chains, sources: Sources, chain: Chain, found: Identity) -> Wallet:
    if chain.family == "solana":
        return Wallet(chain, found.address, found.kind, found.source)
    from tick.chains.evm.reader import EvmReader
    from tick.chains.evm.wallet.context import WalletContext

    snapshot = await cast(EvmReader, chains.reader(chain)).snapshot()
    context = WalletContext(snapshot, sources, found.address)
    return Wallet(chain, found.address, found.kind, found.source, context)


async def _resolved(sources: Sources, name: str, deadline: Deadline) -> str | Unread:
    from tick.chains.evm.wallet.ens import resolve_name

    ethereum = sources.settings.chains["ethereum"]
    if not ethereum.rpc_url:
        message = "ENS names are kept on Ethereum, which this Tick does not read. Give the address."
        raise InputError("unknown_chain", message)

    async def answer() -> str | InputError:
        try:
            return await resolve_name(ethereum, sources, name)
        except InputError as refusal:
            return refusal

    if isinstance(outcome := await deadline.read(answer()), InputError):
        raise outcome
    return outcome


def _refuse_other_kinds(address: str, known: list[tuple[Chain, Identity]]) -> None:
    """One chain is enough: coin sent by mistake makes a token's address a wallet on the rest."""
    for kind, what in _NOT_A_WALLET.items():
        if where := [chain for chain, identity in known if identity.kind is kind]:
            message = Sentence.of(
                f"{{address}} is {what} on {{chains}}, not a wallet. Give a wallet's address.",
                address=Figure.address("Address given", address, USER),
                chains=titles("Chains searched", where),
            )
            raise WrongKindError("not_a_wallet", message, kind)
    if len(address) > 44:
        raise InputError("not_a_wallet", "That is a pool's id, not a wallet's address.")
