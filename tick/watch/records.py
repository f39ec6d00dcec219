"""What the store holds of watches. All watches of one subject share its polls and checks."""

import hashlib
import secrets
from datetime import UTC, datetime
from decimal import Decimal
from typing import Literal, NamedTuple, Self

from pydantic import Field

from tick.domain.figure import Evidence, Subject
from tick.domain.marker import Marker
from tick.domain.stamp import Stamp
from tick.domain.watch import Alert, Change
from tick.watch.wording import name_of

Channel = Literal["webhook", "telegram", "terminal"]
MOST_NOTICES = 50


def utc_now() -> datetime:
    return datetime.now(UTC)


def new_id() -> str:
    return secrets.token_urlsafe(18)


def key_of(subject: Subject) -> str:
    return ":".join(part or "" for part in subject.identity)


class Amount(NamedTuple):
    value: Decimal
    display: str


class Finding(Evidence):
    """What a check last showed, which later results are compared with."""

    level: Literal["clear", "info", "caution", "high"]
    proven: bool
    amounts: dict[str, Amount]
    parties: dict[str, str]
    """Whom it warns of, such as a controller or a spender: the display text by a unique key."""
    lapsed: bool = False
    """Whether it became unknown through a change, as a sale does once the pool is gone."""


class Gap(Evidence):
    """A time during which the subject, or a part of it, could not be read."""

    since: datetime
    cause: str


class Notice(Evidence):
    """An alert, before it is addressed to a watch."""

    id: str = Field(default_factory=new_id)
    kind: Literal["change", "blind", "recovered", "expired"]
    at: datetime
    stamp_before: Stamp
    stamp: Stamp
    summary: str
    changes: list[Change] = Field(default_factory=list)
    answer_id: str | None = None


class Hints(Evidence):
    """The wallets of a token that its markers follow."""

    insiders: tuple[str, ...] = ()
    holders: tuple[str, ...] = ()


class SubjectRecord(Evidence):
    subject: Subject
    tool: str
    last_stamp: Stamp = Stamp.NOT_YET
    checked_at: datetime | None = None
    due_at: datetime | None = None
    """When it gets a full check even if no marker moves. None is at once."""
    findings: dict[str, Finding] = Field(default_factory=dict)
    unknown: list[str] = Field(default_factory=list)
    """The ids of the checks that the last full check could not decide."""
    facts: dict[str, str] = Field(default_factory=dict)
    hints: Hints = Hints()
    markers: dict[str, list[Marker]] = Field(default_factory=dict)
    """By the name of their chain."""
    false_alarms: dict[str, int] = Field(default_factory=dict)
    """For a marker that may be noise, how many checks in a row it has caused in vain."""
    retries: int = 0
    poll_gap: Gap | None = None
    check_gap: Gap | None = None
    said_blind: bool = False
    notices: list[Notice] = Field(default_factory=list)

    @property
    def gap(self) -> Gap | None:
        gaps = filter(None, (self.poll_gap, self.check_gap))
        return min(gaps, key=lambda gap: gap.since, default=None)

    @property
    def stamp(self) -> Stamp:
        """The last stamp, but never LOOKS OK while the subject cannot be read."""
        is_stale = self.gap and self.last_stamp is Stamp.LOOKS_OK
        return Stamp.NOT_YET if is_stale else self.last_stamp

    def replace(self, **fields: object) -> Self:
        return self.model_copy(update=fields)

    def with_notice(self, notice: Notice) -> Self:
        return self.replace(notices=[*self.notices, notice][-MOST_NOTICES:])


class WatchRecord(Evidence):
    id: str = Field(default_factory=new_id)
    subject: Subject
    tool: str
    client: str
    """A digest of who created it, for the limit on each client."""
    created_at: datetime
    expires_at: datetime
    after: str | None
    """The id of the subject's last notice before the watch began."""
    channel: Channel | None = None
    target: str = ""
    """A webhook's URL, a Telegram chat, or a digest of its conversation's id."""
    secret: str | None = None
    delivered: str | None = None
    """The id of the last alert that its channel has taken."""
    attempts: int = 0
    retry_at: datetime | None = None

    def alerts(self, record: SubjectRecord | None, public_url: str) -> list[Alert]:
        """Return its alerts, oldest first."""
        return [self._alert(notice, public_url) for notice in self._notices(record)]

    def last_alert_id(self, record: SubjectRecord | None) -> str | None:
        return self._alert_id(notices[-1]) if (notices := self._notices(record)) else None

    def _notices(self, record: SubjectRecord | None) -> list[Notice]:
        notices = record.notices if record else []
        start = next((n for n, each in enumerate(notices, 1) if each.id == self.after), 0)
        notices = [notice for notice in notices[start:] if notice.at < self.expires_at]
        if utc_now() >= self.expires_at:
            notices.append(self._expiry(record.stamp if record else Stamp.NOT_YET))
        return notices

    def _alert_id(self, notice: Notice) -> str:
        return "alert_" + digest(f"{self.id} {notice.id}")

    def _expiry(self, last: Stamp) -> Notice:
        stamp = Stamp.NOT_YET if last is Stamp.LOOKS_OK else last
        summary = "This watch has expired, and will send no more alerts. Start a new one to go on."
        return Notice(
            id="expiry",
            kind="expired",
            at=self.expires_at,
            stamp_before=last,
            stamp=stamp,
            summary=summary,
        )

    def _alert(self, notice: Notice, public_url: str) -> Alert:
        return Alert(
            **dict(notice)
            | {
                "id": self._alert_id(notice),
                "summary": f"{name_of(self.subject)}: {notice.summary}",
            },
            watch=self.id,
            subject=self.subject,
            receipt=notice.answer_id and f"{public_url}/tick/receipts/{notice.answer_id}",
        )


def digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()


def alerts_after(alerts: list[Alert], last_id: str | None) -> list[Alert]:
    """Return the alerts that follow the one with this id, or all if it is not among them."""
    return alerts[next((n for n, each in enumerate(alerts, 1) if each.id == last_id), 0) :]
