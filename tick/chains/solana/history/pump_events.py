"""Reads the SOL amounts of pump.fun trades from its events.

A curve pays SOL without any instruction, so only the event shows the amount.
"""

import re
from base64 import b64decode
from binascii import Error as NotBase64Error
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256

from tick.chains.solana.addresses import key_bytes
from tick.chains.solana.history.transaction import ParsedTransaction
from tick.chains.solana.venues.pump_curve import PROGRAM

_TRADE = bytes.fromhex("bddb7fd34ee661ee")
_EVENT_CPI_TAG = bytes.fromhex("e445a52e51cb9a1d")
_REST_OF_BUY = sha256(b"event:PostCompleteBuyEvent").digest()[:8]
_TRADE_BYTES, _REST_BYTES = 57, 160
_LOGGED = "Program data: "
_FRAME = re.compile(r"Program (\w{32,44}) (invoke|success)")


@dataclass
class _TradeEvent:
    mint: bytes
    lamports: int
    tokens: int
    is_buy: bool


class PumpEvents:
    """A transaction's trade events.

    An event only prices a token movement, so one that is emitted both as a call and in the log is
    not counted twice.
    """

    def __init__(self, transaction: ParsedTransaction) -> None:
        called = [
            call.data[len(_EVENT_CPI_TAG) :]
            for call in transaction.calls
            if call.program == PROGRAM
            and call.parent
            and call.parent.program == PROGRAM
            and call.data.startswith((_EVENT_CPI_TAG + _TRADE, _EVENT_CPI_TAG + _REST_OF_BUY))
        ]
        self._unused: list[_TradeEvent] = []
        for raw in called or _logged(transaction.raw.meta.log_messages or []):
            if raw.startswith(_TRADE) and len(raw) >= _TRADE_BYTES:
                amounts = _number(raw[40:48]), _number(raw[48:56])
                self._unused.append(_TradeEvent(raw[8:40], *amounts, bool(raw[56])))
            elif raw.startswith(_REST_OF_BUY) and len(raw) >= _REST_BYTES:
                self._add_rest(raw[40:72], _number(raw[152:160]), _number(raw[144:152]))

    def _add_rest(self, mint: bytes, lamports: int, tokens: int) -> None:
        """Add the second part of a buy that completes a curve.

        It goes on into the tokens that were meant for the pool.
        """
        if buy := next((e for e in reversed(self._unused) if e.mint == mint and e.is_buy), None):
            buy.lamports += lamports
            buy.tokens += tokens

    def take(self, mint: str, tokens: int, *, is_buy: bool) -> int | None:
        """Consume the next matching trade event, and return its lamports before fees."""
        for event in self._unused:
            if (event.mint, event.tokens, event.is_buy) == (key_bytes(mint), tokens, is_buy):
                self._unused.remove(event)
                return event.lamports
        return None


def _logged(lines: list[str]) -> Iterator[bytes]:
    """Yield the events logged inside pump.fun's own calls. Any program can log the same bytes."""
    running: list[str] = []
    for line in lines:
        if frame := _FRAME.match(line):
            running = [*running, frame[1]] if frame[2] == "invoke" else running[:-1]
        elif line == "Log truncated":
            return
        elif line.startswith(_LOGGED) and running[-1:] == [PROGRAM]:
            try:
                yield b64decode(line[len(_LOGGED) :].encode())
            except NotBase64Error:
                continue


def _number(raw: bytes) -> int:
    return int.from_bytes(raw, "little")
