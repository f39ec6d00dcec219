"""What a venue declares, and the helpers with which it decodes a pool's account."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from hashlib import sha256
from typing import Any

from construct import Construct

from tick.chains.solana.addresses import key_bytes
from tick.chains.solana.layout import parse
from tick.chains.solana.rpc.client import AccountInfo, SolanaRpc
from tick.chains.solana.token_accounts import read_mint, read_token_account
from tick.chains.solana.venues.pool import ConstantProduct, FeeOn, LpToken, Pool, PoolSide
from tick.domain.unread import UnreadableError

MILLION = 10**6


def account_discriminators(*account_types: str) -> tuple[bytes, ...]:
    """Return the first bytes of the Anchor accounts with these type names."""
    return tuple(sha256(f"account:{name}".encode()).digest()[:8] for name in account_types)


def instruction_discriminator(name: str) -> bytes:
    """Return the first bytes of the Anchor instruction with this name."""
    return sha256(f"global:{name}".encode()).digest()[:8]


def instructions_by_position(names: Mapping[int, str]) -> dict[int, tuple[bytes, ...]]:
    """Build `Venue.pool_account` from Anchor instruction names, separated by spaces."""
    return {at: tuple(map(instruction_discriminator, each.split())) for at, each in names.items()}


def sorted_keys(*mints: str) -> list[bytes]:
    return sorted(map(key_bytes, mints))


def price_from_sqrt(root: int) -> Fraction:
    """Return a price, given its square root in 64.64 fixed point."""
    return Fraction(root, 2**64) ** 2


async def both_mints(_rpc: SolanaRpc, _address: str, pool: Any) -> tuple[str, ...]:
    return pool.first_mint, pool.second_mint


async def launched_mint(_rpc: SolanaRpc, _address: str, curve: Any) -> tuple[str, ...]:
    """Return only the base token, which a launch curve stands for whatever it is quoted in."""
    return (curve.first_mint,)


@dataclass(frozen=True)
class TargetToken:
    """The token whose pools are wanted."""

    address: str
    program: str
    supply: int
    now: int


@dataclass(frozen=True)
class PoolAccount:
    """A pool's parsed account, with the other accounts that are needed to decode it."""

    venue: "Venue"
    address: str
    fields: Any
    target: TargetToken
    accounts: Mapping[str, AccountInfo] = field(default_factory=dict)
    """The pool's vaults and the other accounts that it names, read at one slot."""

    def linked(self, address: str, layout: Construct) -> Any:
        """Parse another account of the venue's program, such as its fee configuration."""
        account = self.accounts.get(address)
        owned = account and account.owner == self.venue.program
        return _required(parse(layout, account.data) if account and owned else None)

    def held(self, vault: str) -> int:
        account = self.accounts.get(vault)
        return int(_required(account and read_token_account(account)).amount)

    def sides(self, first_owed: int = 0, second_owed: int = 0) -> tuple[PoolSide, PoolSide]:
        """Return both sides of the pool: the vaults' balances, less the fees owed from them."""
        pool = self.fields
        first, second = self.held(pool.first_vault), self.held(pool.second_vault)
        return (
            PoolSide(pool.first_mint, pool.first_vault, max(first - first_owed, 0)),
            PoolSide(pool.second_mint, pool.second_vault, max(second - second_owed, 0)),
        )

    def lp_token(self) -> LpToken | None:
        account = self.accounts.get(self.fields.lp_mint)
        mint = read_mint(account) if account else None
        return LpToken(self.fields.lp_mint, self.fields.lp_issued, mint.supply) if mint else None

    def pool(
        self, sides: tuple[PoolSide, PoolSide], price: Fraction, fee: Fraction | None, **rest: Any
    ) -> Pool:
        owner = self.venue.authority or self.address
        return Pool(self.venue.name, self.address, owner, *sides, price, fee, **rest)

    def constant_product(
        self,
        sides: tuple[PoolSide, PoolSide],
        fees: tuple[Fraction, ...],
        fee_on: FeeOn = FeeOn.INPUT,
        virtual: tuple[int, int] | None = None,
        **rest: Any,
    ) -> Pool:
        """Build a constant-product pool. `virtual` reserves set the price in place of the real."""
        real = (sides[0].reserve, sides[1].reserve)
        token, quote = virtual or real
        formula = ConstantProduct(token, quote, *real, fees, fee_on)
        if token <= 0 or quote <= 0:
            return self.pool(sides, Fraction(), formula.fee, **rest)
        return self.pool(sides, Fraction(quote, token), formula.fee, formula=formula, **rest)


@dataclass(frozen=True)
class Venue:
    """A DEX or launchpad program.

    The layout names `first_mint` and `second_mint`, and usually `first_vault`, `second_vault` and
    `lp_mint`. Discovery and decoding rely on those names.
    """

    name: str
    program: str
    """Discriminators collide across programs, so only the owner tells venues apart."""
    discriminators: tuple[bytes, ...]
    size: int
    """The minimum account size, as programs grow their accounts. Exact without a discriminator."""
    layout: Construct
    decode: Callable[[PoolAccount], Pool | None] | None = None
    """Decodes a pool, or returns None for a migrated curve.

    Without it, pools are only identified.
    """
    linked: Callable[[PoolAccount], Iterable[str]] = lambda _: ()
    """The accounts that `decode` needs besides the vaults and the LP mint."""
    derived: Callable[[str, str], Iterable[str]] = lambda _token, _quote: ()
    """Derives the addresses at which the usual pools of a token and a quote asset would be."""
    authority: str | None = None
    """The owner of all its pools' vaults. Without one, each pool owns its own vaults."""
    mints: Callable[[SolanaRpc, str, Any], Awaitable[tuple[str, ...]]] = both_mints
    """Returns the tokens that a pool may stand for, given its address and parsed fields."""
    pool_account: Mapping[int, tuple[bytes, ...]] = field(default_factory=dict)
    """Where instructions name their pool: by account position, the instructions' discriminators.

    The program checks these accounts, so a successful call proves that they are pools. Any other
    account of the call may be anyone's.
    """
    deployer_account: Callable[[bytes], int] | None = None
    """For a launchpad: from a launch instruction's data to the deployer's account position."""
    concentrated: bool = False
    """Providers choose a price range, so a position can hold the token alone."""

    def has_pool(self, account: AccountInfo) -> bool:
        if account.owner != self.program:
            return False
        if not self.discriminators:
            return len(account.data) == self.size
        return account.data.startswith(self.discriminators) and len(account.data) >= self.size

    def offsets(self, *names: str) -> list[int]:
        return [part.subcon.offset for part in self.layout.subcons if part.name in names]


def _required(value: Any) -> Any:
    if value is None:
        raise UnreadableError("an account of one of its pools is missing or malformed")
    return value
