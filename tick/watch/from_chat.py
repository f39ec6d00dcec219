"""The watches that chat messages start and stop."""

from collections.abc import Sequence
from dataclasses import dataclass

from tick.domain.figure import Subject
from tick.domain.watch import Watch
from tick.watch.records import Channel, digest
from tick.watch.watches import Watches


@dataclass(frozen=True)
class ChatWatcher:
    """A message may stop only its sender's watches. In Telegram those are the ones that the member
    started in that chat. Over HTTP, where many may share one client, the conversation's."""

    watches: Watches
    client: str
    channel: Channel | None = None
    target: str = ""

    async def start(self, address: str, chain: str | None, conversation: str = "") -> Watch:
        target = self.target or digest(conversation)
        return await self.watches.starter(self.client, self.channel, target)(address, chain)

    async def stop(
        self, subjects: Sequence[Subject] | None, conversation: str
    ) -> dict[str, Subject]:
        stopped = {}
        for watch in await self.watches.sent_to(self.channel, self.target or digest(conversation)):
            is_own = not self.channel or watch.client == digest(self.client)
            if is_own and (subjects is None or any(_is(each, watch.subject) for each in subjects)):
                await self.watches.records.update(watch.id, lambda _: None)
                stopped[watch.id] = watch.subject
        return stopped


def _is(meant: Subject, watched: Subject) -> bool:
    """During an outage the chain of the subject that is meant may not be known."""
    return meant.address == watched.address and meant.chain in (None, watched.chain)
