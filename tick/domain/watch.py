"""A watch and its alerts, as clients get them."""

from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime
from typing import Literal, Protocol

from pydantic import Field

from tick.domain.figure import Evidence, Subject
from tick.domain.stamp import Stamp


class Change(Evidence):
    """One thing that got worse."""

    id: str
    """The id of the check, or `code` or `owner`."""
    label: str
    before: str
    after: str
    summary: str
    """The change in words. It may quote text from a chain."""


class Alert(Evidence):
    id: str
    """The same on every channel and in every retry."""
    watch: str
    kind: Literal["change", "blind", "recovered", "expired"]
    at: datetime
    subject: Subject
    stamp_before: Stamp
    stamp: Stamp
    summary: str
    changes: list[Change]
    answer_id: str | None
    """For a change, the id under `/v1/answers/` of the check that found it."""
    receipt: str | None
    """A link to that check's page."""


class Watch(Evidence):
    id: str
    """Whoever has it can read and delete the watch."""
    subject: Subject
    stamp: Stamp
    checked_at: datetime
    """The time of the last full check."""
    expires_at: datetime
    blind_since: datetime | None
    """Since when Tick has been unable to read the subject, or a part of it."""
    unknown: list[str] = Field(default_factory=list)
    """The ids of the checks that Tick cannot read, and whose changes it may therefore miss."""
    alerts: list[Alert]
    webhook_secret: str | None = Field(default=None, exclude_if=lambda secret: secret is None)
    """Given once, when a watch with a webhook is created."""


StartWatch = Callable[[str, str | None], Awaitable[Watch]]
"""Starts a watch for whoever is asking, given a token's or wallet's address and its chain, if that
is known. It raises `InputError` if it cannot."""


class Watcher(Protocol):
    """Starts and stops the watches of whoever is asking in a conversation."""

    async def start(self, address: str, chain: str | None, conversation: str) -> Watch:
        """Watch a token or wallet, or raise `InputError`."""

    async def stop(
        self, subjects: Sequence[Subject] | None, conversation: str
    ) -> dict[str, Subject]:
        """Stop the asker's watches of these subjects, or of all. Return their subjects by id."""
