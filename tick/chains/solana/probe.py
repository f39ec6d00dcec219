"""One look at one mint."""

from collections.abc import Collection, Mapping
from contextlib import suppress

from tick.chains.shared_reads import SharedReads, once
from tick.chains.solana import controllers, metadata
from tick.chains.solana.addresses import metaplex_address
from tick.chains.solana.conditions import why_transfers_fail
from tick.chains.solana.extensions import Extension
from tick.chains.solana.history.token_past import TokenPast
from tick.chains.solana.powers import addresses_behind, mint_powers, unread_extensions
from tick.chains.solana.snapshot import Snapshot, take_snapshot
from tick.chains.solana.token_accounts import Mint
from tick.chains.solana.transfer_fee import fee_schedule, tax_in_epoch
from tick.config.chain import Chain
from tick.domain.history import History, Launch
from tick.domain.holders import Holders
from tick.domain.liquidity import Liquidity
from tick.domain.power import Powers
from tick.domain.sale import Sale, TransfersBlocked
from tick.domain.tax import Tax
from tick.domain.token import Token
from tick.domain.unread import UNSUPPORTED, UnreadableError
from tick.sources.hub import Sources
from tick.sources.solana_rpc import Account, SolanaRpc

_METHOD = (
    "Authorities, Token-2022 extensions and metadata were decoded from the raw bytes of the mint "
    "and of the accounts that it names. The tax is the mint's transfer fee, and the supply is "
    "without any display multiplier or interest. No sale was tried, and pools, holders and "
    "their frozen accounts were not read."
)
_NO_EPOCH = "the epoch could not be read, so Tick cannot tell which of the token's fees applies"


class SolanaProbe(SharedReads):
    def __init__(
        self, chain: Chain, sources: Sources, address: str, snapshot: Snapshot | None
    ) -> None:
        """`snapshot` is one that was taken a moment ago, if any was."""
        super().__init__()
        self.chain = chain
        self.rpc = sources.client(SolanaRpc)
        self.past = TokenPast(chain, sources, address)
        self.address = address
        self._snapshot = snapshot
        self._gaps: list[str] = []

    @property
    def method(self) -> str:
        return " ".join([_METHOD, *self._gaps, self.past.method]).strip()

    def close(self) -> None:
        super().close()
        self.past.close()

    @once
    async def snapshot(self) -> Snapshot:
        return self._snapshot or await take_snapshot(self.rpc, self.address)

    async def mint(self) -> Mint:
        if mint := (await self.snapshot()).mint:
            return mint
        raise UnreadableError("the node has no token at that address", "Check the address.")

    async def token(self) -> Token:
        snapshot, mint = await self.snapshot(), await self.mint()
        names = (
            await self._pointed_metadata(mint)
            or metadata.metadata_in_account(self.address, snapshot.metaplex)
            or metadata.Metadata()
        )
        return Token(
            self.chain.name,
            self.address,
            snapshot.source,
            names.name,
            names.symbol,
            mint.decimals,
            mint.supply,
        )

    async def sale(self) -> Sale:
        if reason := why_transfers_fail((await self.mint()).extensions):
            return TransfersBlocked((await self.snapshot()).source, reason)
        raise UnreadableError(UNSUPPORTED.cause, UNSUPPORTED.remedy)

    async def tax(self) -> Tax:
        mint = await self.mint()
        gap = unread_extensions(mint.extensions)
        if gap and Extension.TRANSFER_FEE not in mint.extensions:
            raise UnreadableError(gap.cause, gap.remedy)
        schedule = fee_schedule(mint)
        epoch = await self._epoch() if schedule.depends_on_epoch else schedule.switch_epoch
        return tax_in_epoch(schedule, epoch, mint, (await self.snapshot()).source)

    async def powers(self) -> Powers:
        mint = await self.mint()
        return mint_powers(mint, await self._behind(mint), (await self.snapshot()).source)

    async def liquidity(self) -> Liquidity:
        raise UnreadableError(UNSUPPORTED.cause, UNSUPPORTED.remedy)

    async def holders(self) -> Holders:
        raise UnreadableError(UNSUPPORTED.cause, UNSUPPORTED.remedy)

    async def balances(self, owners: Collection[str]) -> Mapping[str, int]:
        raise UnreadableError(UNSUPPORTED.cause, UNSUPPORTED.remedy)

    async def launch(self) -> Launch:
        return await self.past.launch()

    async def history(self) -> History:
        return await self.past.history()

    async def history_of(self, owners: Collection[str]) -> History:
        return await self.past.history_of(owners)

    async def _epoch(self) -> int:
        if (epoch := (await self.snapshot()).epoch) is not None:
            return epoch
        try:
            return await self.rpc.epoch()
        except UnreadableError as error:
            self._gaps.append("The epoch could not be read, so the fee in force is unknown.")
            raise UnreadableError(_NO_EPOCH, error.unread.remedy) from None

    async def _behind(self, mint: Mint) -> dict[str, Account] | None:
        if not (addresses := addresses_behind(mint)):
            return {}
        try:
            return (await self.rpc.accounts(addresses, head=controllers.HEAD_BYTES)).found
        except UnreadableError:
            self._gaps.append("The authorities' own accounts could not be read.")
            return None

    async def _pointed_metadata(self, mint: Mint) -> metadata.Metadata | None:
        target = mint.extensions.field(Extension.METADATA_POINTER, "address")
        if target in (None, self.address):
            return metadata.metadata_in_mint(self.address, mint)
        if target != metaplex_address(self.address):
            with suppress(UnreadableError):
                accounts = await self.rpc.accounts([target], head=metadata.HEAD_BYTES)
                return metadata.metadata_in_account(self.address, accounts.found.get(target))
        return None
