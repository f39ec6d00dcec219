"""The size of the asker's own trade: in dollars, in the chain's coin, or in the token itself."""

import re
from collections.abc import Awaitable
from dataclasses import dataclass
from decimal import Decimal

from tick.config.chain import Chain
from tick.domain.amounts import rounded
from tick.domain.errors import InputError
from tick.domain.liquidity import Liquidity
from tick.domain.typed_number import parse_number
from tick.domain.unread import Unread
from tick.tools.declaration import Context
from tick.tools.shared.coin_price import coin_price

_MOST_USD, _MOST_UNITS = 10**9, 10**30
_TOKENS = "TOKENS"
_UNIT = re.compile(r"(?<=\S) +(?!(?:USD|DOLLARS?|[A-Z]+ILLION|THOUSAND)$)([A-Z]{3,10})$")
_NO_PRICE = Unread("no pool gives this token a price", "Give the size in dollars.")
_OUT_OF_RANGE = Unread("it is worth too little or too much to try", "Try another size.")


@dataclass(frozen=True)
class TradeSize:
    amount: Decimal
    unit: str | None
    """None for dollars."""

    @classmethod
    def parse(cls, text: str) -> "TradeSize":
        amount, unit, *_ = *_UNIT.split(text.strip().upper()), None
        number = parse_number(amount or "")
        is_in_range = 0 < number.value <= _MOST_UNITS if unit else 1 <= number.value <= _MOST_USD
        if number.unit == "percent" or not is_in_range:
            raise InputError("invalid_amount", f"size_usd is in dollars, from 1 to {_MOST_USD:,}.")
        return cls(number.value, None if number.unit else unit)

    def require_priced_on(self, chain: Chain) -> None:
        if self.unit not in (None, _TOKENS, chain.native_symbol.upper()):
            message = f"Give the size in dollars, in {chain.native_symbol} or in tokens."
            raise InputError("invalid_amount", message)

    async def usd(
        self, context: Context, chain: Chain, liquidity: Awaitable[Liquidity | Unread]
    ) -> Decimal | Unread:
        """Return what it is worth at the current price. `liquidity` is awaited only for tokens."""
        if self.unit is None:
            return self.amount
        if self.unit == _TOKENS:
            if isinstance(pools := await liquidity, Unread):
                return pools
            if not pools.price_usd:
                return _NO_PRICE
            usd = self.amount * pools.price_usd
        elif isinstance(price := await coin_price(context, chain), Unread):
            return price
        else:
            usd = self.amount * price.usd(10**chain.native_decimals)
        return rounded(usd, 2) if Decimal("0.01") <= usd <= _MOST_USD else _OUT_OF_RANGE
