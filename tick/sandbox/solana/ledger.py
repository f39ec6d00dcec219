"""The transactions that the sandbox has run, which LiteSVM does not index."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, eq=False)
class Entry:
    position: tuple[int, int]
    """Its slot, and its index there."""
    row: dict[str, Any]
    """As getTransaction gives it."""

    @property
    def signature(self) -> str:
        return str(self.row["transaction"]["signatures"][0])


class Ledger:
    def __init__(self) -> None:
        self.by_signature: dict[str, Entry] = {}
        self.naming: defaultdict[str, list[Entry]] = defaultdict(list)
        self.touching_tokens_of: defaultdict[str, list[Entry]] = defaultdict(list)
        self.changing_tokens_of: defaultdict[str, list[Entry]] = defaultdict(list)
        self._in_slot: Counter[int] = Counter()

    def add(self, row: dict[str, Any]) -> None:
        slot, meta = row["slot"], row["meta"]
        entry = Entry((slot, self._in_slot[slot]), row)
        self._in_slot[slot] += 1
        self.by_signature[entry.signature] = entry
        loaded = meta["loadedAddresses"]
        named = row["transaction"]["message"]["accountKeys"]
        for address in (*named, *loaded["writable"], *loaded["readonly"]):
            self.naming[address].append(entry)
        before, after = (
            {
                (each["owner"], each["accountIndex"], each["uiTokenAmount"]["amount"])
                for each in side
            }
            for side in (meta["preTokenBalances"], meta["postTokenBalances"])
        )
        for owner in {owner for owner, _, _ in before | after}:
            self.touching_tokens_of[owner].append(entry)
        for owner in {owner for owner, _, _ in before ^ after}:
            self.changing_tokens_of[owner].append(entry)
