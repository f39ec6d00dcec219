"""One look at one mint."""

from collections.abc import Collection, Mapping
from contextlib import suppress

from tick.chains.solana import controllers, metadata
from tick.chains.solana.addresses import metaplex_address
from tick.chains.solana.extensions import Extension
from tick.chains.solana.history.token_history import MintHistory
from tick.chains.solana.holder_accounts import read_balances
from tick.chains.solana.holders import read_holders
from tick.chains.solana.liquidity import read_liquidity
from tick.chains.solana.powers import authority_addresses, mint_powers, unread_extensions
from tick.chains.solana.rpc.client import AccountInfo
from tick.chains.solana.simulation.sale import simulate_sale
from tick.chains.solana.token_accounts import Mint
from tick.chains.solana.token_context import AddressSnapshot, TokenContext
from tick.chains.solana.transfer_fee import fee_schedule, tax_in_epoch
from tick.config.chain import Chain
from tick.domain.history import History, Launch
from tick.domain.holders import Holders
from tick.domain.liquidity import Liquidity
from tick.domain.power import Powers
from tick.domain.sale import Sale, Tax
from tick.domain.token import Token
from tick.domain.unread import UnreadableError
from tick.sources.base import Sources

_METHOD = (
    "Authorities, Token-2022 extensions and metadata were decoded from the raw bytes of the mint "
    "and of the accounts that it names. The tax is the mint's transfer fee, and the supply is "
    "without any display multiplier or interest."
)


class SolanaProbe(TokenContext):
    def __init__(
        self, chain: Chain, sources: Sources, address: str, snapshot: AddressSnapshot | None
    ) -> None:
        super().__init__(chain, sources, address, snapshot)
        self.past = MintHistory(sources, address)

    @property
    def method(self) -> str:
        return " ".join([_METHOD, *sorted(self.notes), self.past.method]).strip()

    def close(self) -> None:
        super().close()
        self.past.close()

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
        return await simulate_sale(self, self.past)

    async def tax(self) -> Tax:
        mint = await self.mint()
        gap = unread_extensions(mint.extensions)
        if gap and Extension.TRANSFER_FEE not in mint.extensions:
            raise UnreadableError.of(gap)
        source = (await self.snapshot()).source
        return tax_in_epoch(fee_schedule(mint), await self.fee_epoch(), mint, source)

    async def powers(self) -> Powers:
        mint = await self.mint()
        return mint_powers(mint, await self._behind(mint), (await self.snapshot()).source)

    async def liquidity(self) -> Liquidity:
        return await read_liquidity(self, self.past)

    async def holders(self) -> Holders:
        return await read_holders(self)

    async def balances(self, owners: Collection[str]) -> Mapping[str, int]:
        return await read_balances(self, owners)

    async def launch(self) -> Launch:
        return await self.past.launch()

    async def history(self) -> History:
        return await self.past.history()

    async def history_of(self, owners: Collection[str]) -> History:
        return await self.past.history_of(owners, (await self.mint()).program)

    async def _behind(self, mint: Mint) -> dict[str, AccountInfo] | None:
        if not (addresses := authority_addresses(mint)):
            return {}
        try:
            return (await self.rpc.accounts(addresses, head=controllers.HEAD_BYTES)).found
        except UnreadableError:
            self.notes.add("The authorities' own accounts could not be read.")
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
