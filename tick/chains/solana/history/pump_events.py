"""What pump.fun says that its trades paid. A curve pays SOL without any instruction."""

import re
from base64 import b64decode
from binascii import Error as NotBase64Error
from collections.abc import Iterator
from dataclasses import dataclass

from tick.chains.solana.addresses import key_bytes
from tick.chains.solana.history.transaction import Transaction
from tick.chains.solana.venues.pump_curve import PROGRAM

_TRADE = bytes.fromhex("bddb7fd34ee661ee")
_AS_CALL = bytes.fromhex("e445a52e51cb9a1d")
_SHORTEST = 57
_LOGGED = "Program data: "
_FRAME = re.compile(r"Program (\w{32,44}) (invoke|success)")


@dataclass(frozen=True)
class _Event:
    mint: bytes
    lamports: int
    tokens: int
    is_buy: bool


class PumpEvents:
    """Events only put a price on a move of tokens, so one that comes both as a call and in the
    log is not counted twice."""

    def __init__(self, transaction: Transaction) -> None:
        called = [
            call.data[len(_AS_CALL) :]
            for call in transaction.calls
            if call.program == PROGRAM
            and call.parent
            and call.parent.program == PROGRAM
            and call.data.startswith(_AS_CALL + _TRADE)
        ]
        self._unused = [
            _Event(raw[8:40], _number(raw[40:48]), _number(raw[48:56]), bool(raw[56]))
            for raw in called or _logged(transaction.raw.meta.log_messages or [])
            if raw.startswith(_TRADE) and len(raw) >= _SHORTEST
        ]

    def take(self, mint: str, tokens: int, *, is_buy: bool) -> int | None:
        """The lamports of the next such trade, before fees."""
        for event in self._unused:
            if (event.mint, event.tokens, event.is_buy) == (key_bytes(mint), tokens, is_buy):
                self._unused.remove(event)
                return event.lamports
        return None


def _logged(lines: list[str]) -> Iterator[bytes]:
    """Any program can log the same bytes, so only those logged inside pump.fun's call count."""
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
